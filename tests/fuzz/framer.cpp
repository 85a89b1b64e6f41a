// Framing does not depend on where bytes are split, and reading agrees with parse_json.

#include "pipeline/framer.h"

#include <algorithm>
#include <random>
#include <vector>

#include "core/json.h"
#include "core/unicode.h"
#include "harness.h"
#include "pipeline/object_reader.h"
#include "sources/file_framer.h"
#include "sources/file_lines.h"
#include "weir/engine.h"

namespace weir {
namespace {

using Pieces = std::vector<std::string_view>;

const std::vector<Field> kFields{{""},
                                 {"a"},
                                 {"a.b"},
                                 {"kind"},
                                 {"user", FieldType::string},
                                 {"id", FieldType::integer},
                                 {"amount", FieldType::number},
                                 {"ok", FieldType::boolean},
                                 {"ts", FieldType::time},
                                 {"items", FieldType::list}};

Pieces split_anywhere(std::string_view input) {
  std::minstd_rand random(std::hash<std::string_view>()(input));
  const std::size_t most = 1 + random() % 100;
  Pieces pieces;
  for (; !input.empty(); input.remove_prefix(pieces.back().size()))
    pieces.push_back(input.substr(0, 1 + random() % most));
  return pieces;
}

std::string json_of(const Value& value) {
  Arena arena;
  std::string text;
  write_json(expand(value, arena), text);
  return text;
}

class Transcript : public ObjectReader::Visitor {
 public:
  explicit Transcript(const Pieces& pieces) {
    Framer framer;
    for (const std::string_view piece : pieces) read(framer.take(piece));
    read(framer.finish());
  }

  void object(const ObjectReader::Line& line, Value* slots) override {
    visits += std::to_string(lines_ + line.number);
    for (std::size_t i = 0; i < kFields.size(); ++i) visits += ' ' + json_of(slots[i]);
    visits += '\n';
  }

  void reject(const ObjectReader::Line& line, RejectReason reason, std::string_view cause) override {
    visits += std::to_string(lines_ + line.number) + " reject\n";
    rejects.append(line.text).append(to_string(reason)).append(cause) += '\n';
  }

  std::string visits;
  std::string rejects;

 private:
  void read(const std::optional<Block>& block) {
    if (block) lines_ += reader_.read(block->text, *this);
  }

  ObjectReader reader_{kFields};
  std::uint32_t lines_ = 0;
};

/// Of valid JSON. A value may be shallower than its text, where a repeated key hides a deep one.
std::ptrdiff_t depth_of(std::string_view json) {
  std::ptrdiff_t depth = 0;
  std::ptrdiff_t deepest = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < json.size(); ++i) {
    if (json[i] == '\\') {
      ++i;
    } else if (json[i] == '"') {
      in_string = !in_string;
    } else if (!in_string) {
      depth += (json[i] == '{' || json[i] == '[') - (json[i] == '}' || json[i] == ']');
      deepest = std::max(deepest, depth);
    }
  }
  return deepest;
}

std::string visits_by_parse_json(std::string_view input) {
  std::string visits;
  for (std::size_t number = 0; !input.empty(); ++number) {
    std::string_view line = input.substr(0, input.find('\n'));
    input.remove_prefix(std::min(line.size() + 1, input.size()));
    if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
    if (line.find_first_not_of(" \t\r") == std::string_view::npos) continue;
    visits += std::to_string(number);
    Arena arena;
    const std::optional<Value> object = parse_json(line, arena);
    if (object && is_object(*object) && std::cmp_less_equal(depth_of(line), kMaxDepth)) {
      for (const auto& [path, type] : kFields)
        visits += ' ' + json_of(convert(lookup(*object, path, arena), type, arena));
    } else {
      visits += " reject";
    }
    visits += '\n';
  }
  return visits;
}

void check_lines(std::string_view input, const Pieces& pieces) {
  const Transcript whole({input});
  const Transcript split(pieces);
  require_same(whole.visits + whole.rejects, split.visits + split.rejects, "lines may be split anywhere");
  require_same(whole.visits, visits_by_parse_json(input), "the reader agrees with parse_json");
}

FramedLines frame(const Pieces& pieces, const std::string& unwrap) {
  JsonFramer framer(unwrap);
  for (const std::string_view piece : pieces) framer.feed(piece);
  framer.finish();
  return std::move(framer.lines());
}

std::string describe(const FramedLines& lines) {
  std::string text = lines.text;
  for (const LineOrigin& origin : lines.origins) {
    for (const int part : {int(origin.line), int(origin.flaw), int(origin.layout)})
      text += ' ' + std::to_string(part);
  }
  return text;
}

void check_document(std::string_view input, const FramedLines& lines) {
  Arena arena;
  const std::optional<Value> document = parse_json(input, arena);
  if (!document || !(document->is_list() || is_object(*document))) return;
  std::string expected;
  for (const Value& item : document->is_list() ? document->list() : std::span(&*document, 1))
    expected += json_of(item) + '\n';
  std::string found;
  for (std::string_view rest = lines.text; !rest.empty();) {
    const std::optional<Value> item = parse_json(take_line(rest), arena);
    found += (item ? json_of(*item) : "invalid") + '\n';
  }
  require_same(found, expected, "a valid document gives its object or its elements");
}

}  // namespace

void fuzz(std::string_view input) {
  const Pieces pieces = split_anywhere(input);
  check_lines(input, pieces);
  for (const std::string unwrap : {"", "a.b"}) {
    const FramedLines lines = frame({input}, unwrap);
    require_same(describe(lines), describe(frame(pieces, unwrap)), "a document may be split anywhere");
    require(std::cmp_equal(std::ranges::count(lines.text, '\n'), lines.origins.size()),
            "each line has an origin");
    if (unwrap.empty()) check_document(input, lines);
  }
}

}  // namespace weir
