#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>
#include <system_error>
#include <vector>

// All of these fail by throwing std::system_error, with a message that names the file.

namespace weir {

/// Writes at least one byte, waiting if it must, and gives how many.
std::size_t write_some(int descriptor, std::string_view bytes);

/// Writes all of `bytes`. The message of a failure starts with `what`.
void write_all(int descriptor, std::string_view bytes, const char* what);

/// Whether a write failed for lack of room, so that it may work later.
bool is_out_of_room(const std::system_error& error);

/// Makes a folder that only its owner can enter, unless it exists.
void create_private_folder(const std::filesystem::path& path);

/// Waits until the content of a file, or the names in a folder, are on the disk.
void sync_path(const std::filesystem::path& path);

/// As `sync_path` on the folder that holds it, unless this process may not read that.
void sync_name(const std::filesystem::path& path);

/// The folder that holds a path, which may be a bare name.
std::filesystem::path folder_of(const std::filesystem::path& path);

/// The same for a file under any name, and different for one that takes its place. 0 unless it is a regular
/// file.
std::uint64_t identity_of(const std::filesystem::path& path);

/// An open file. Its members may be called from several threads at once.
class File {
 public:
  /// `flags` and `mode` are those of open(2).
  File(std::filesystem::path path, int flags, unsigned mode = 0600);
  /// Takes over a descriptor. Messages call it `name`.
  File(int descriptor, std::filesystem::path name) : path_(std::move(name)), descriptor_(descriptor) {}
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  const std::filesystem::path& path() const { return path_; }
  int descriptor() const { return descriptor_; }
  /// As `identity_of`.
  std::uint64_t identity() const;
  /// 0 for a device or a pipe.
  std::uint64_t size() const;

  /// Fills the buffer, unless the file ends first, and gives the number of bytes.
  std::size_t read_at(std::uint64_t offset, std::span<char> buffer) const;
  std::size_t write_some(std::string_view bytes) const;
  void write(std::string_view bytes) const;
  void truncate(std::uint64_t size) const;
  /// Waits until what was written is on the disk.
  void sync() const;

 private:
  std::filesystem::path path_;
  int descriptor_;
};

/// A new file that only its owner can read, and that appears under its name whole or not at all.
class DraftFile {
 public:
  static constexpr std::string_view kExtension = ".draft";

  explicit DraftFile(const std::filesystem::path& path);
  ~DraftFile();

  const File& file() const { return file_; }
  /// Returns once the file and its name are on the disk.
  void commit();

 private:
  std::filesystem::path path_;
  File file_;
};

/// A name such as 000000000012.log.
std::filesystem::path numbered_path(const std::filesystem::path& folder, std::uint64_t number,
                                    std::string_view extension);
/// The numbers of the files that have such names, lowest first.
std::vector<std::uint64_t> numbers_in(const std::filesystem::path& folder, std::string_view extension);
/// Frees a large file's space in steps. All at once, that can hold up the disk's syncs for most of a second.
void remove_gently(const std::filesystem::path& path);
/// Removes what a crash has left of each DraftFile.
void remove_drafts(const std::filesystem::path& folder);

}  // namespace weir
