#include "pipeline/object_reader.h"

#include <simdjson.h>

#include <new>
#include <string>

#include "core/json.h"
#include "pipeline/field_slots.h"
#include "weir/engine.h"

namespace weir {
namespace {

static_assert(kBlockPadding >= simdjson::SIMDJSON_PADDING);

/// How much is parsed at once: little enough that the text and its index stay in the nearest caches.
constexpr std::size_t kBatchBytes = std::size_t{128} << 10;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

bool is_json_space(char byte) { return byte == ' ' || byte == '\t' || byte == '\r'; }

/// The first line of text that ends with a newline.
std::string_view first_line(std::string_view text) { return {text.data(), text.find('\n')}; }

std::string_view without_carriage_return(std::string_view line) {
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

std::string_view without_spaces(std::string_view line) {
  while (!line.empty() && is_json_space(line.front())) line.remove_prefix(1);
  while (!line.empty() && is_json_space(line.back())) line.remove_suffix(1);
  return line;
}

bool nests_too_deep(std::string_view text) {
  std::size_t depth = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char byte = text[i];
    if (byte == '"') {
      in_string = !in_string;
    } else if (in_string) {
      if (byte == '\\') ++i;
    } else if (byte == '{' || byte == '[') {
      if (++depth > kMaxDepth) return true;
    } else if ((byte == '}' || byte == ']') && depth > 0) {
      --depth;
    }
  }
  return false;
}

std::string_view invalid_json_cause(simdjson::error_code error, std::string_view text) {
  if (error == simdjson::UTF8_ERROR) return "the line is not UTF-8";
  if (!text.starts_with('{')) return "the line is not JSON: an object starts with {";
  switch (error) {
    case simdjson::UNCLOSED_STRING:
      return "a string has no closing quote";
    case simdjson::UNESCAPED_CHARS:
      return "a string holds a control character, such as a tab, that is not escaped";
    case simdjson::STRING_ERROR:
      return "a string holds a backslash escape that JSON does not have";
    case simdjson::NUMBER_ERROR:
    case simdjson::T_ATOM_ERROR:
    case simdjson::F_ATOM_ERROR:
    case simdjson::N_ATOM_ERROR:
      return "a value without quotes is not a JSON number, true, false or null";
    default:
      return text.ends_with('}') ? "the line is not one well-formed JSON object"
                                 : "the line does not end with }: each object must be whole, on one line";
  }
}

}  // namespace

class ObjectReader::Parser {
 public:
  explicit Parser(const std::vector<Field>& fields) : slots_(fields) {
    // simdjson admits one level less than this, and does not count an empty container as a level. So it
    // passes nothing that is too deep, and `read_refused` decides on the last level.
    if (json_.allocate(kBatchBytes, kMaxDepth) != simdjson::SUCCESS) throw std::bad_alloc();
  }

  std::uint32_t read(std::string_view block, Visitor& visitor) {
    number_ = 0;
    while (!block.empty()) {
      const std::size_t last_newline = block.substr(0, kBatchBytes).rfind('\n');
      const bool fits = last_newline != std::string_view::npos;
      std::string_view lines = block.substr(0, (fits ? last_newline : block.find('\n')) + 1);
      block.remove_prefix(lines.size());
      if (fits) lines = read_batch(lines, visitor);
      for (; !lines.empty(); ++number_) {
        const std::string_view line = first_line(lines);
        read_line(without_carriage_return(line), visitor);
        lines.remove_prefix(line.size() + 1);
      }
    }
    return number_;
  }

  const FieldSlots& slots() const { return slots_; }

 private:
  /// Visits lines for as long as each is blank or one object, and gives the rest.
  std::string_view read_batch(std::string_view lines, Visitor& visitor) {
    const char* const start = lines.data();
    // With the whole text in one batch, simdjson starts no thread.
    simdjson::dom::document_stream stream;
    if (json_.parse_many(start, lines.size(), kBatchBytes).get(stream) != simdjson::SUCCESS) return lines;
    if (lines.starts_with(kByteOrderMark)) return lines;
    for (auto document = stream.begin(); document != stream.end(); ++document) {
      if ((*document).error() != simdjson::SUCCESS || start[document.current_index()] != '{') break;
      const std::string_view object = document.source();
      std::string_view line = first_line(lines);
      if (line.size() != object.size() || line.data() != object.data()) {
        for (; line.data() + line.size() < object.data(); ++number_) {
          lines.remove_prefix(line.size() + 1);
          line = first_line(lines);
        }
        if (without_spaces(line).size() != object.size() || line.end() < object.end()) break;
      }
      visit_parsed({without_carriage_return(line), number_++}, object, visitor);
      lines.remove_prefix(line.size() + 1);
    }
    return lines;
  }

  void read_line(std::string_view text, Visitor& visitor) {
    const Line line{text, number_};
    if (text.size() > kMaxLineBytes) {
      visitor.reject(line, RejectReason::too_long,
                     "the line is longer than " + std::to_string(kMaxLineBytes >> 20) + " MiB");
      return;
    }
    if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
    text = without_spaces(text);
    if (text.empty()) return;
    const simdjson::error_code error = json_.parse(text.data(), text.size(), false).error();
    if (error == simdjson::MEMALLOC) throw std::bad_alloc();
    if (error == simdjson::SUCCESS && text.starts_with('{')) {
      visit_parsed(line, text, visitor);
    } else {
      read_refused(line, text, error, visitor);
    }
  }

  void visit_parsed(const Line& line, std::string_view text, Visitor& visitor) {
    const JsonTape tape{json_.doc.tape.get(), reinterpret_cast<const char*>(json_.doc.string_buf.get())};
    Value* const slots = slots_.fill(tape.words, tape.strings, text);
    visitor.object(line, slots != nullptr ? slots : slots_.fill_by_lookup(text));
  }

  /// simdjson also refuses some valid JSON: huge numbers and lone surrogates.
  void read_refused(const Line& line, std::string_view text, simdjson::error_code error, Visitor& visitor) {
    Arena scratch;
    if (nests_too_deep(text)) {
      visitor.reject(line, RejectReason::too_deep,
                     "objects and lists are nested more than " + std::to_string(kMaxDepth) + " deep");
    } else if (Value* const slots = text.starts_with('{') ? slots_.fill_by_lookup(text) : nullptr) {
      visitor.object(line, slots);
    } else if (!text.starts_with('{') && parse_json(text, scratch)) {
      visitor.reject(line, RejectReason::not_an_object,
                     text.starts_with('[') ? "the line is a JSON list: send one object on each line"
                                           : "the line is a single JSON value, not an object");
    } else {
      visitor.reject(line, RejectReason::invalid_json, invalid_json_cause(error, text));
    }
  }

  simdjson::dom::parser json_;
  FieldSlots slots_;
  std::uint32_t number_ = 0;
};

ObjectReader::ObjectReader(const std::vector<Field>& fields) : parser_(std::make_unique<Parser>(fields)) {}
ObjectReader::ObjectReader(ObjectReader&&) noexcept = default;
ObjectReader::~ObjectReader() = default;

std::uint32_t ObjectReader::read(std::string_view block, Visitor& visitor) {
  return parser_->read(block, visitor);
}

bool ObjectReader::has_seen(std::size_t field) const { return parser_->slots().has_seen(field); }

}  // namespace weir
