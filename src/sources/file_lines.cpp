#include "sources/file_lines.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <utility>

#include "core/json.h"
#include "sources/file_bytes.h"

namespace weir {
namespace {

/// What the valid objects at the start of a file say about its form. Bad lines say nothing.
struct FormEvidence {
  bool any_object = false;
  bool one_is_a_line = false;
  bool one_spans_lines = false;

  void add(const FramedLines& lines) {
    std::string_view rest = lines.text;
    Arena arena;
    for (auto origin = lines.origins.begin(); origin != lines.origins.end(); ++origin) {
      const std::string_view text = take_line(rest);
      arena.reset();
      if (!text.starts_with('{') || !parse_json(text, arena)) continue;
      const bool shares_line = origin + 1 != lines.origins.end() && origin[1].line == origin->line;
      any_object = true;
      one_is_a_line |= origin->layout == LineOrigin::Layout::starts_line && !shares_line;
      one_spans_lines |= origin->layout == LineOrigin::Layout::spans_lines;
    }
  }
};

/// For text with no object in it.
void refuse_table(std::string_view head) {
  constexpr std::size_t kRows = 20;
  std::vector<std::string_view> rows;
  for (const auto row :
       absl::StrSplit(absl::string_view(head.data(), head.size()), '\n', absl::SkipWhitespace())) {
    if (row.front() == '{' || row.front() == '[') return;
    rows.emplace_back(row.data(), row.size());
    if (rows.size() == kRows) break;
  }
  for (const char separator : {',', ';', '\t'}) {
    const auto same_columns = [separator](std::string_view row, std::string_view next) {
      const auto count = std::ranges::count(row, separator);
      return count > 0 && count == std::ranges::count(next, separator);
    };
    if (std::ranges::adjacent_find(rows, same_columns) != rows.end())
      throw std::runtime_error("looks like CSV, not JSON; convert it to one JSON object a line");
  }
}

Engine::Reader reframe(Engine::Reader bytes, const std::string& unwrap, OriginListener listener) {
  return read_batches([bytes = std::move(bytes), framer = JsonFramer(unwrap), listener = std::move(listener),
                       input = std::string()](std::string& text) mutable {
    FramedLines& lines = framer.lines();
    for (bool ended = false; lines.text.empty() && !ended;) {
      input.clear();
      ended = append_read(bytes, input) == 0;
      framer.feed(input);
      if (ended) framer.finish();
    }
    listener(lines.origins);
    lines.origins.clear();
    text.swap(lines.text);
  });
}

/// A terminal gives its end of input only once.
Engine::Reader stay_ended(Engine::Reader reader) {
  return [reader = std::move(reader), ended = false](std::span<char> buffer) mutable {
    const std::size_t size = ended ? 0 : reader(buffer);
    ended = size == 0;
    return size;
  };
}

}  // namespace

bool starts_as_json_lines(const Engine::Reader& reader, std::string& head) {
  JsonFramer framer;
  FormEvidence evidence;
  bool ended = false;
  while (!evidence.any_object && !ended && head.size() < 2 * kMaxLineBytes) {
    const std::size_t size = append_read(reader, head);
    framer.feed(std::string_view(head).substr(head.size() - size));
    ended = size == 0;
    if (ended) framer.finish();
    evidence.add(std::exchange(framer.lines(), {}));
  }
  if (!evidence.any_object) refuse_table(head);
  return evidence.one_is_a_line && !evidence.one_spans_lines;
}

Engine::Reader read_json_lines(Engine::Reader raw, const std::string& unwrap, OriginListener listener) {
  return frame_json_lines(decode_bytes(stay_ended(std::move(raw))), unwrap, std::move(listener));
}

Engine::Reader frame_json_lines(Engine::Reader bytes, const std::string& unwrap, OriginListener listener) {
  std::string head;
  const bool is_lines = starts_as_json_lines(bytes, head);
  bytes = read_text_then(std::move(head), std::move(bytes));
  if (is_lines && unwrap.empty()) return bytes;
  return reframe(std::move(bytes), unwrap, std::move(listener));
}

}  // namespace weir
