#include "pipeline/object_reader.h"

#include <simdjson.h>

#include <new>
#include <string>

#include "core/json.h"
#include "core/unicode.h"
#include "pipeline/field_slots.h"
#include "weir/engine.h"

namespace weir {
namespace {

static_assert(kBlockPadding >= simdjson::SIMDJSON_PADDING);

/// How much is indexed at once: little enough that the text and its index stay in the nearest caches.
constexpr std::size_t kBatchBytes = std::size_t{32} << 10;

bool is_json_space(char byte) { return byte == ' ' || byte == '\t' || byte == '\r'; }

std::string_view without_carriage_return(std::string_view line) {
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

inline std::string_view trimmed(std::string_view line) {
  if (line.starts_with('{') && line.ends_with('}')) [[likely]]
    return line;
  if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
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

std::string_view invalid_json_cause(std::string_view text) {
  simdjson::dom::parser parser;
  const simdjson::error_code error = parser.parse(text.data(), text.size(), false).error();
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

// Only the first of simdjson's two stages runs: the second, which builds the DOM, costs three times as much,
// mostly to copy and convert what no rule reads.
class ObjectReader::Parser {
 public:
  explicit Parser(const std::vector<Field>& fields) : slots_(fields) {}

  std::uint32_t read(std::string_view block, Visitor& visitor) {
    number_ = 0;
    while (!block.empty()) {
      const std::size_t last_newline = block.substr(0, kBatchBytes).rfind('\n');
      const std::size_t size = (last_newline != std::string_view::npos ? last_newline : block.find('\n')) + 1;
      read_batch(block.substr(0, size), visitor);
      block.remove_prefix(size);
    }
    return number_;
  }

  const FieldSlots& slots() const { return slots_; }

 private:
  void read_batch(std::string_view lines, Visitor& visitor) {
    const char* const start = lines.data();
    JsonToken token = index(lines);
    const bool is_indexed = token != nullptr;
    for (; !lines.empty(); ++number_) {
      const std::string_view whole = lines.substr(0, lines.find('\n') + 1);
      lines.remove_prefix(whole.size());
      const Line line{without_carriage_return({whole.data(), whole.size() - 1}), number_};
      if (line.text.size() > kMaxLineBytes) [[unlikely]] {
        visitor.reject(line, RejectReason::too_long,
                       "the line is longer than " + std::to_string(kMaxLineBytes >> 20) + " MiB");
        continue;
      }
      const std::string_view object = trimmed(line.text);
      if (object.empty()) continue;
      // One bad string spoils the index of a whole batch.
      if (!is_indexed) token = index(whole);
      Value* slots = nullptr;
      if (token != nullptr) {
        while ((is_indexed ? start : whole.data()) + *token < object.data()) ++token;
        slots = slots_.fill(object, token);
      }
      if (slots != nullptr) [[likely]] {
        visitor.object(line, slots);
      } else {
        read_refused(line, object, visitor);
      }
    }
  }

  /// The first token of whole lines. Null if they have none, or have a bad string.
  JsonToken index(std::string_view lines) {
    if (lines.size() > kMaxLineBytes + 2) return nullptr;
    if (lines.size() > json_.capacity() &&
        json_.allocate(std::max(std::bit_ceil(lines.size()), kBatchBytes)) != simdjson::SUCCESS) {
      throw std::bad_alloc();
    }
    auto& indexer = *json_.implementation;
    const auto* const bytes = reinterpret_cast<const std::uint8_t*>(lines.data());
    if (indexer.stage1(bytes, lines.size(), simdjson::stage1_mode::regular) != simdjson::SUCCESS)
      return nullptr;
    indexer.structural_indexes[indexer.n_structural_indexes] = static_cast<std::uint32_t>(lines.size() - 1);
    slots_.start_text(lines);
    return indexer.structural_indexes.get();
  }

  [[gnu::noinline]] void read_refused(const Line& line, std::string_view text, Visitor& visitor) {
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
      visitor.reject(line, RejectReason::invalid_json, invalid_json_cause(text));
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
