#include "pipeline/snapshots.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <system_error>

namespace weir {
namespace {

using BlockSize = std::uint64_t;

/// Up to this much state is copied on the spot, which takes about as long as a fork.
constexpr std::uint64_t kMostCopiedBytes = std::uint64_t{4} << 20;

class CopiedSnapshot final : public Snapshot {
 public:
  explicit CopiedSnapshot(Generation& generation) {
    write_snapshot(generation, [&](std::string_view bytes) { bytes_ += bytes; });
  }

  std::size_t read(std::span<char> buffer) override {
    const std::size_t size = bytes_.copy(buffer.data(), buffer.size(), position_);
    position_ += size;
    return size;
  }

 private:
  std::string bytes_;
  std::size_t position_ = 0;
};

/// A child process has the memory as it was, at the cost of the pages that the parent goes on to change.
class ForkedSnapshot final : public Snapshot {
 public:
  /// Null if the system will not fork.
  static std::unique_ptr<Snapshot> take(Generation& generation) {
    constexpr int kPipeBytes = 1 << 20;
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) return nullptr;
    fcntl(ends[1], F_SETPIPE_SZ, kPipeBytes);
    const pid_t child = fork();
    if (child == 0) write_and_exit(generation, ends[1]);
    close(ends[1]);
    if (child > 0) return std::make_unique<ForkedSnapshot>(child, ends[0]);
    close(ends[0]);
    return nullptr;
  }

  ForkedSnapshot(pid_t child, int pipe) : child_(child), pipe_(pipe) {}
  ForkedSnapshot(const ForkedSnapshot&) = delete;
  ForkedSnapshot& operator=(const ForkedSnapshot&) = delete;
  ~ForkedSnapshot() override {
    close(pipe_);
    if (child_ != 0 && kill(child_, SIGKILL) == 0) TEMP_FAILURE_RETRY(waitpid(child_, nullptr, 0));
  }

  std::size_t read(std::span<char> buffer) override {
    // It can hang on a lock that another thread had at the fork.
    constexpr int kPatienceMilliseconds = 120'000;
    pollfd readable{.fd = pipe_, .events = POLLIN};
    if (TEMP_FAILURE_RETRY(poll(&readable, 1, kPatienceMilliseconds)) == 0)
      throw std::runtime_error("the process that reads the state has hung");
    const ssize_t size = TEMP_FAILURE_RETRY(::read(pipe_, buffer.data(), buffer.size()));
    if (size < 0) throw std::system_error(errno, std::generic_category(), "cannot read the state");
    if (size > 0 || child_ == 0) return static_cast<std::size_t>(size);
    int status = -1;
    const pid_t child = std::exchange(child_, 0);
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    if (status != 0) throw std::runtime_error("the process that reads the state has died; is memory short?");
    return 0;
  }

 private:
  [[noreturn]] static void write_and_exit(Generation& generation, int pipe) {
    // It must not keep the parent's ports and locks, nor act on a signal to them both.
    constexpr int kOnlyDescriptor = 0;
    dup2(pipe, kOnlyDescriptor);
    close_range(kOnlyDescriptor + 1, ~0U, 0);
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, nullptr);
    try {
      write_snapshot(generation, [](std::string_view bytes) {
        while (!bytes.empty()) {
          const ssize_t written = write(kOnlyDescriptor, bytes.data(), bytes.size());
          if (written < 0) _exit(EXIT_FAILURE);
          bytes.remove_prefix(static_cast<std::size_t>(written));
        }
      });
    } catch (...) {
      _exit(EXIT_FAILURE);
    }
    _exit(EXIT_SUCCESS);
  }

  pid_t child_;
  int pipe_;
};

}  // namespace

std::string block_head(BlockSize size) { return {reinterpret_cast<const char*>(&size), sizeof size}; }

void write_snapshot(Generation& generation, const std::function<void(std::string_view)>& write) {
  const BlockWriter write_block = [&](const std::string& block) {
    write(block_head(block.size()));
    write(block);
  };
  write_block(save_outline(generation));
  save_content(generation, write_block);
}

std::unique_ptr<Snapshot> take_snapshot(Generation& generation) {
  const bool is_large =
      generation.stages.state_bytes() + generation.sequencer.held_bytes() > kMostCopiedBytes;
  std::unique_ptr<Snapshot> forked = is_large ? ForkedSnapshot::take(generation) : nullptr;
  return forked ? std::move(forked) : std::make_unique<CopiedSnapshot>(generation);
}

BlockReader blocks_of(const Engine::Reader& bytes) {
  return [&bytes] {
    const auto fill = [&](std::span<char> room) {
      while (!room.empty()) {
        const std::size_t size = bytes(room);
        if (size == 0) throw BadState("the snapshot is cut short");
        room = room.subspan(size);
      }
    };
    BlockSize size = 0;
    fill({reinterpret_cast<char*>(&size), sizeof size});
    // Piece by piece, so that a damaged size cannot ask for all memory.
    constexpr BlockSize kPieceBytes = BlockSize{16} << 20;
    std::string block;
    while (block.size() < size) {
      const std::size_t filled = block.size();
      block.resize_and_overwrite(std::min(size, filled + kPieceBytes),
                                 [](char*, std::size_t all) { return all; });
      fill(std::span(block).subspan(filled));
    }
    return block;
  };
}

}  // namespace weir
