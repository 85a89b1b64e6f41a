#include "sources/reframer.h"

#include <fmt/core.h>

#include "sources/file_lines.h"

namespace weir {
namespace {

class UnwrappingSender final : public Sender {
 public:
  UnwrappingSender(std::unique_ptr<Sender> sender, const std::string& path)
      : sender_(std::move(sender)), reframer_(path) {}

  ~UnwrappingSender() override { end_line(); }

  void send(std::string_view bytes, Time now) override {
    now_ = now;
    // Each line is its own document, so that one that was cut cannot swallow the next.
    while (bytes.contains('\n')) {
      reframer_.feed(take_line(bytes));
      reframer_.end_document();
    }
    reframer_.feed(bytes);
    pass_on();
  }

  bool has_room(std::function<void()> resume) override { return sender_->has_room(std::move(resume)); }

  void confirm(Confirmation done) override {
    end_line();
    sender_->confirm(std::move(done));
  }

 private:
  void end_line() {
    reframer_.end_document();
    pass_on();
  }

  void pass_on() {
    if (const std::string lines = reframer_.take_lines(); !lines.empty()) sender_->send(lines, now_);
  }

  std::unique_ptr<Sender> sender_;
  Reframer reframer_;
  Time now_ = 0;
};

}  // namespace

void Reframer::end_document() {
  framer_.finish();
  collect();
  // Assignment would keep the buffers, which one long line leaves large.
  JsonFramer fresh(unwrap_);
  std::swap(framer_, fresh);
}

std::string Reframer::take_lines() {
  collect();
  return std::exchange(lines_, {});
}

// A flaw goes to the engine as a list that starts with its cause, which the rejects file then shows.
void Reframer::collect() {
  const FramedLines framed = std::exchange(framer_.lines(), {});
  std::string_view rest = framed.text;
  for (const LineOrigin& origin : framed.origins) {
    const std::string_view line = take_line(rest);
    if (origin.flaw == LineOrigin::Flaw::none) {
      lines_ += line;
    } else if (origin.flaw == LineOrigin::Flaw::nothing_to_unwrap) {
      lines_ += fmt::format(R"(["{}",{}}}])", kNothingToUnwrap, line);
    } else {
      lines_ += fmt::format(R"(["{}"])", kUnclosedList);
    }
    lines_ += '\n';
  }
}

std::string_view Reframer::cause_of(const Reject& reject) {
  for (const std::string_view cause : {kNothingToUnwrap, kUnclosedList}) {
    if (reject.text.starts_with(fmt::format(R"(["{}")", cause))) return cause;
  }
  return reject.cause;
}

std::unique_ptr<Sender> unwrap_lines(std::unique_ptr<Sender> sender, const std::string& path) {
  return std::make_unique<UnwrappingSender>(std::move(sender), path);
}

}  // namespace weir
