#include "sources/csv.h"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>
#include <set>

#include "core/json.h"
#include "core/unicode.h"
#include "sources/file_bytes.h"

namespace weir {
namespace {

constexpr std::size_t kCsvBatchBytes = std::size_t{64} << 10;
constexpr std::size_t kMaxCsvColumns = 16'384;
constexpr std::string_view kCsvSeparators = ",;\t|";

/// The separator that the first line with any text has most of, outside quotes.
char separator_of(std::string_view head) {
  std::string outside;
  bool is_quoted = false;
  for (const char byte : head.substr(std::min(head.find_first_not_of(" \r\n"), head.size()))) {
    if (byte == '"') is_quoted = !is_quoted;
    if (is_quoted) continue;
    if (byte == '\r' || byte == '\n') break;
    outside += byte;
  }
  return *std::ranges::max_element(kCsvSeparators, {},
                                   [&](char byte) { return std::ranges::count(outside, byte); });
}

/// Splits text into rows of cells, as RFC 4180 does, with any line ends.
class CsvRows {
 public:
  explicit CsvRows(Engine::Reader bytes) : bytes_(std::move(bytes)) {
    while (input_.size() < kCsvBatchBytes && append_read(bytes_, input_) > 0) continue;
    separator_ = separator_of(input_);
  }

  /// The next row that has any text; none at the end.
  std::vector<std::string> next() {
    std::vector<std::string> cells;
    while (std::ranges::all_of(cells, &std::string::empty)) {
      cells.clear();
      if (peek() == kEnd) break;
      row_line_ = line_;
      row_bytes_ = 0;
      do {
        if (cells.size() == kMaxCsvColumns) fail(fmt::format("this row has over {} cells", kMaxCsvColumns));
        cells.push_back(read_cell());
      } while (take() == separator_);
    }
    return cells;
  }

  std::uint64_t row_line() const { return row_line_; }
  [[noreturn]] void fail(const std::string& message) const { throw CsvError(row_line_, message); }

 private:
  static constexpr int kEnd = -1;

  int peek() {
    if (position_ == input_.size()) {
      input_.clear();
      position_ = 0;
      if (append_read(bytes_, input_) == 0) return kEnd;
    }
    return static_cast<unsigned char>(input_[position_]);
  }

  /// Every line end comes as one \n.
  int take() {
    const int byte = peek();
    if (byte == kEnd) return kEnd;
    ++position_;
    if (++row_bytes_ > kMaxLineBytes) fail("this row is over 4 MiB; is a quote not closed?");
    if (byte != '\r' && byte != '\n') return byte;
    if (byte == '\r' && peek() == '\n') ++position_;
    ++line_;
    return '\n';
  }

  bool at_cell_end() {
    const int byte = peek();
    return byte == separator_ || byte == '\r' || byte == '\n' || byte == kEnd;
  }

  void skip_spaces() {
    while (peek() == ' ') take();
  }

  std::string read_cell() {
    skip_spaces();
    std::string cell;
    if (peek() == '"') {
      cell = read_quoted();
    } else {
      while (!at_cell_end()) cell += static_cast<char>(take());
      cell = std::string(trim_space(cell));
    }
    if (!simdjson::validate_utf8(cell) || cell.contains('\0'))
      fail("this row is not UTF-8 text; save the file as CSV UTF-8");
    return cell;
  }

  std::string read_quoted() {
    std::string cell;
    take();
    for (int byte = take(); byte != '"' || peek() == '"'; byte = take()) {
      if (byte == kEnd) fail("a quote in this row is never closed");
      if (byte == '"') take();
      cell += static_cast<char>(byte);
    }
    skip_spaces();
    if (!at_cell_end()) fail(R"(text follows a closing quote in this row; within quotes, write " as "")");
    return cell;
  }

  Engine::Reader bytes_;
  std::string input_;
  std::size_t position_ = 0;
  char separator_ = ',';
  std::uint64_t line_ = 1;
  std::uint64_t row_line_ = 1;
  std::size_t row_bytes_ = 0;
};

/// Turns rows into objects.
class CsvObjects {
 public:
  CsvObjects(Engine::Reader bytes, OriginListener listener)
      : rows_(std::move(bytes)), listener_(std::move(listener)), names_(rows_.next()) {
    // Excel's way to name the separator, which has been found from this same line.
    if (!names_.empty() && names_.size() <= 2 && names_.front() == "sep=") names_ = rows_.next();
    while (!names_.empty() && names_.back().empty()) names_.pop_back();
    header_line_ = rows_.row_line();
    std::set<std::string_view> seen;
    for (const std::string& name : names_) {
      if (!name.empty() && !seen.insert(name).second) rows_.fail("two columns have the same name");
    }
  }

  const std::vector<std::string>& names() const { return names_; }

  void operator()(std::string& lines) {
    while (lines.size() < kCsvBatchBytes) {
      std::vector<std::string> cells = rows_.next();
      if (cells.empty()) return;
      while (cells.size() > names_.size() && cells.back().empty()) cells.pop_back();
      if (cells.size() != names_.size()) {
        rows_.fail(fmt::format("this row has {} cells, but the header on line {} has {}", cells.size(),
                               header_line_, names_.size()));
      }
      // In a list of words, one may well be the name of the column.
      if (names_.size() > 1 && cells == names_) rows_.fail("this row repeats the header");
      write_object(cells, lines);
      const LineOrigin origin{.line = rows_.row_line()};
      listener_({&origin, 1});
    }
  }

 private:
  void write_object(const std::vector<std::string>& cells, std::string& lines) const {
    lines += '{';
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (cells[i].empty() || names_[i].empty()) continue;
      if (lines.back() != '{') lines += ',';
      write_json_text(names_[i], lines);
      lines += ':';
      write_json_text(cells[i], lines);
    }
    lines += "}\n";
  }

  CsvRows rows_;
  OriginListener listener_;
  std::vector<std::string> names_;
  std::uint64_t header_line_ = 0;
};

}  // namespace

Engine::Reader read_csv_as_json_lines(Engine::Reader bytes, OriginListener listener,
                                      const HeaderListener& on_header) {
  CsvObjects objects(std::move(bytes), std::move(listener));
  on_header(objects.names());
  return read_batches(std::move(objects));
}

}  // namespace weir
