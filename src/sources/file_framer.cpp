#include "sources/file_framer.h"

#include <utility>

#include "core/json.h"
#include "core/unicode.h"
#include "weir/engine.h"

namespace weir {
namespace {

using Flaw = LineOrigin::Flaw;
using Layout = LineOrigin::Layout;

/// Enough of a value for the engine to find it too long.
constexpr std::size_t kKeptBytes = kMaxLineBytes + 1;

bool is_punctuation(char byte) {
  return byte == ',' || byte == ':' || byte == '{' || byte == '}' || byte == '[' || byte == ']';
}

}  // namespace

void JsonFramer::feed(std::string_view bytes) {
  while (!bytes.empty()) {
    if (in_string_) {
      bytes.remove_prefix(take_string(bytes));
      continue;
    }
    const char byte = bytes.front();
    bytes.remove_prefix(1);
    if (byte == '\n') {
      ++line_;
      indent_ = 0;
      at_line_start_ = after_space_ = true;
    } else if (byte == ' ' || byte == '\t' || byte == '\r') {
      if (at_line_start_) ++indent_;
      after_space_ = true;
    } else if (item_.kind != Item::Kind::none || !kByteOrderMark.contains(byte)) {
      take_token(byte);
      previous_ = byte;
      at_line_start_ = after_space_ = false;
    }
  }
}

void JsonFramer::finish() {
  if (item_.kind == Item::Kind::nested) abandon_item();
  if (item_.kind != Item::Kind::none) end_item();
  abandon_lists();
}

std::size_t JsonFramer::take_string(std::string_view bytes) {
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    const char byte = bytes[i];
    if (byte == '\n') {
      // No string spans lines. The tab keeps the value invalid once its lines are joined.
      in_string_ = escaped_ = false;
      append(bytes.substr(0, i));
      append("\t");
      return i;
    }
    if (byte == '"' && !escaped_) {
      in_string_ = false;
      bytes = bytes.substr(0, i + 1);
      break;
    }
    escaped_ = byte == '\\' && !escaped_;
  }
  append(bytes);
  return bytes.size();
}

void JsonFramer::take_token(char token) {
  if (item_.kind == Item::Kind::nested && token == '{' && opens_next_object()) {
    abandon_item();
  } else if (item_.kind == Item::Kind::scalar ? at_line_start_ || token == ',' || token == ']'
                                              : item_.kind == Item::Kind::junk && at_line_start_ &&
                                                    indent_ <= item_.indent && token != '}') {
    end_item();
  }
  // After the `]` of an unwrapped list, the item is its wrapper again, and takes that `]`.
  if (item_.kind == Item::Kind::none) take_between_items(token);
  if (item_.kind == Item::Kind::none) return;

  // Without a space, `1 2` would become valid.
  if (after_space_ && !item_.text.empty() &&
      (item_.kind == Item::Kind::junk || (!is_punctuation(token) && !is_punctuation(previous_)))) {
    append(" ");
  }
  if (token == '"' && item_.kind != Item::Kind::junk) {
    in_string_ = true;
    string_start_ = item_.text.size();
  }
  append({&token, 1});
  if (item_.kind != Item::Kind::nested) return;
  if (token == '{' || token == '[') open_bracket(token);
  if (token == '}' || token == ']') close_bracket(token);
}

void JsonFramer::take_between_items(char token) {
  if (token == ',') return;
  if (!lists_.empty()) {
    if (token == ']') return close_list();
    const bool is_element = previous_ == ',' || previous_ == '[' || indent_ > lists_.back().indent;
    if (token == '{' && at_line_start_ && !is_element) abandon_lists();
  }
  just_abandoned_ = false;
  if (token == '[' && lists_.empty()) {
    lists_.push_back({line_, indent_, std::nullopt});
    object_indent_.reset();
  } else {
    begin_item(token);
  }
}

/// For a `{` within an item.
bool JsonFramer::opens_next_object() {
  if (indent_ > item_.indent) return false;
  const bool in_object = item_.brackets.back() == '{';
  if (in_object ? previous_ != ':' : previous_ != '[' && previous_ != ',')
    return at_line_start_ || (in_object && !lists_.empty());
  if (at_line_start_ && item_.text.size() < kKeptBytes) item_.restarts.push_back({item_.text.size(), line_});
  return false;
}

void JsonFramer::open_bracket(char bracket) {
  std::optional<std::size_t> path;
  if (item_.brackets.empty()) {
    if (bracket == '{' && unwraps()) path = 0;
  } else if (item_.on_path.size() == item_.brackets.size() && previous_ == ':') {
    path = path_through_key();
  }
  if (item_.brackets.size() < kKeptBytes) item_.brackets += bracket;
  if (!path) return;
  if (bracket == '{' && *path < unwrap_.size()) item_.on_path.push_back(*path);
  if (bracket == '[' && *path > unwrap_.size()) {
    item_.unwrapped = true;
    lists_.push_back({line_, indent_, std::exchange(item_, {})});
    object_indent_.reset();
  }
}

/// How much of the path, with a dot after it, leads to the value just opened; nothing if it is off the path.
std::optional<std::size_t> JsonFramer::path_through_key() const {
  const std::string_view text = item_.text;
  if (text.size() >= kKeptBytes || text.size() < string_start_ + 2) return std::nullopt;
  Arena arena;
  const auto key = parse_json(text.substr(string_start_, text.size() - 2 - string_start_), arena);
  if (!key || !key->is_text()) return std::nullopt;
  const std::string_view rest = std::string_view(unwrap_).substr(item_.on_path.back());
  const std::size_t size = key->text().size();
  if (!rest.starts_with(key->text()) || (rest.size() > size && rest[size] != '.')) return std::nullopt;
  return item_.on_path.back() + size + 1;
}

void JsonFramer::close_bracket(char bracket) {
  std::string& open = item_.brackets;
  // A closer of the wrong kind also closes what was left open, so that the damage ends there.
  if (bracket == '}') {
    while (open.size() > 1 && open.back() == '[') open.pop_back();
  } else if (open.back() == '{') {
    if (!open.ends_with("[{")) return;
    open.pop_back();
  }
  open.pop_back();
  if (item_.on_path.size() > open.size()) item_.on_path.resize(open.size());
  if (open.empty()) end_item();
}

void JsonFramer::begin_item(char token) {
  item_.line = line_;
  item_.indent = indent_;
  item_.starts_line = at_line_start_;
  // What lies deeper than the objects around it is the rest of a broken one, and holds no object itself.
  const bool is_remnant = object_indent_ && indent_ > *object_indent_;
  if (token == '{' || token == '[') {
    item_.kind = Item::Kind::nested;
    object_indent_ = indent_;
  } else if (lists_.empty() || is_remnant) {
    item_.kind = Item::Kind::junk;
    if (is_remnant) item_.indent = *object_indent_;
  } else {
    item_.kind = Item::Kind::scalar;
  }
}

void JsonFramer::append(std::string_view bytes) {
  item_.text.append(bytes.substr(0, kKeptBytes - item_.text.size()));
}

void JsonFramer::end_item() {
  LineOrigin origin{.line = item_.line};
  if (line_ != item_.line) {
    origin.layout = Layout::spans_lines;
  } else if (item_.starts_line && lists_.empty()) {
    origin.layout = Layout::starts_line;
  }
  if (!item_.unwrapped) {
    Arena arena;
    if (unwraps() && item_.text.starts_with('{') && parse_json(item_.text, arena)) {
      origin.flaw = Flaw::nothing_to_unwrap;
      item_.text.pop_back();
    }
    emit(item_.text, origin);
  }
  item_.kind = Item::Kind::none;
  item_.text.clear();
  item_.brackets.clear();
  item_.on_path.clear();
  item_.restarts.clear();
  item_.unwrapped = false;
}

/// Ends an item that cannot be completed, and saves the objects that it had swallowed.
void JsonFramer::abandon_item() {
  const Item item = std::exchange(item_, {});
  const std::string_view text = item.text;
  emit(text.substr(0, item.restarts.empty() ? text.size() : item.restarts.front().offset),
       {.line = item.line});
  for (std::size_t i = 0; i < item.restarts.size(); ++i) {
    const Restart from = item.restarts[i];
    const Restart to = i + 1 < item.restarts.size() ? item.restarts[i + 1] : Restart{text.size(), line_};
    JsonFramer piece(unwraps() || !item.starts_line ? unwrap_ : "");
    piece.feed(text.substr(from.offset, to.offset - from.offset));
    piece.finish();
    lines_.text += piece.lines_.text;
    for (LineOrigin origin : piece.lines_.origins) {
      origin.line = from.line;
      if (!lists_.empty() || to.line > from.line + 1) origin.layout = Layout::other;
      lines_.origins.push_back(origin);
    }
  }
  just_abandoned_ = true;
  // Where elements have their own lines, the next line is the next element.
  if (item.starts_line) previous_ = ',';
}

void JsonFramer::close_list() {
  if (lists_.back().wrapper) item_ = std::move(*lists_.back().wrapper);
  lists_.pop_back();
  object_indent_.reset();
}

void JsonFramer::abandon_lists() {
  if (!lists_.empty() && !just_abandoned_)
    emit("[", {.line = lists_.back().line, .flaw = Flaw::unclosed_list});
  lists_.clear();
}

void JsonFramer::emit(std::string_view text, LineOrigin origin) {
  lines_.text.append(text).push_back('\n');
  lines_.origins.push_back(origin);
}

}  // namespace weir
