#include "io/line_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <fstream>

namespace weir {

LineFile::LineFile(const std::filesystem::path& path, Readers readers)
    : file_(path, O_WRONLY | O_APPEND | O_CREAT, readers == Readers::owner ? 0600 : 0666) {
  struct stat status{};
  if (::fstat(file_.descriptor(), &status) != 0 || !S_ISREG(status.st_mode)) return;
  if (readers == Readers::owner && (status.st_mode & 077) != 0 && ::fchmod(file_.descriptor(), 0600) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot make " + path.string() + " private");
  char last = 0;
  torn_ = std::ifstream(path, std::ios::binary).seekg(-1, std::ios::end).get(last) && last != '\n';
}

std::size_t LineFile::append(std::string_view bytes) {
  if (torn_) file_.write("\n");
  torn_ = false;
  return file_.write_some(bytes);
}

}  // namespace weir
