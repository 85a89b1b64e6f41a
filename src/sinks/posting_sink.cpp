#include "sinks/posting_sink.h"

#include <algorithm>

#include "core/json.h"

namespace weir {

std::size_t PostingSink::write(std::string_view lines) {
  std::vector<std::string_view> batch;
  for (std::size_t bytes = 0; bytes < lines.size() && batch.size() < limit_;) {
    const std::string_view line = first_line(lines.substr(bytes));
    bytes += line.size();
    if (bytes > kMaxRequestBytes && !batch.empty()) break;
    batch.push_back(line.substr(0, line.size() - 1));
  }
  std::string body;
  batch.resize(compose(batch, body));
  if (const std::optional<RecordRefused> refusal = body.empty() ? std::nullopt : client_.post(body)) {
    if (batch.size() == 1) {
      refused();
      throw RecordRefused(*refusal);
    }
    limit_ = batch.size() / 2;
    return 0;
  }
  delivered();
  limit_ = std::min(2 * limit_, batch_);
  return batch.back().data() + batch.back().size() + 1 - lines.data();
}

std::optional<Value> parse_record(std::string_view line, bool is_first, Arena& arena) {
  const std::optional<Value> record = parse_json(line, arena);
  if (record && is_object(*record)) return expand(*record, arena);
  if (is_first) throw RecordRefused("it cannot be read as JSON, as when it nests too deep", "");
  return std::nullopt;
}

}  // namespace weir
