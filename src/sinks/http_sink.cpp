#include "sinks/http_sink.h"

#include <array>

#include "sinks/body_template.h"
#include "sinks/posting_sink.h"

namespace weir {
namespace {

struct WebhookOptions {
  HttpTarget target;
  std::size_t batch = 1;
  bool as_lines = false;
  std::optional<BodyTemplate> body;
};

class HttpSink final : public PostingSink {
 public:
  explicit HttpSink(const WebhookOptions& options)
      : PostingSink(options.target, options.batch), options_(options) {}

 private:
  std::size_t compose(std::span<const std::string_view> lines, std::string& body) override {
    std::size_t count = 0;
    for (const std::string_view line : lines) {
      if (options_.body) {
        arena_.reset();
        const std::optional<Value> record = parse_record(line, count == 0, arena_);
        if (!record) break;
        options_.body->write(*record, arena_, body);
      } else {
        body += line;
      }
      body += options_.as_lines ? '\n' : ',';
      ++count;
    }
    if (options_.as_lines) return count;
    body.pop_back();
    if (options_.batch > 1) body = '[' + body + ']';
    return count;
  }

  WebhookOptions options_;
  Arena arena_;
};

/// Whether the key, which has two choices, names the second.
std::optional<bool> is_second_choice(const Settings& settings, std::string_view key,
                                     const std::array<std::string_view, 2>& choices) {
  const YamlNode* node = settings.find(key);
  if (node == nullptr) return std::nullopt;
  return read_choice(*node, "'" + std::string(key) + "'", choices, settings.diagnostics()) == 1U;
}

}  // namespace

SinkOpener read_http_sink(const YamlNode& node, SettingsContext& context) {
  const Settings settings(node, "an http sink", context,
                          with_http_target_keys({"type", "batch", "format", "body", "escape"}));
  WebhookOptions options{.target = read_http_target(settings, context)};
  options.batch = settings.integer("batch", 1, PostingSink::kMaxBatch).value_or(1);
  options.as_lines = is_second_choice(settings, "format", {"json", "lines"}).value_or(false);
  if (options.as_lines) options.target.content_type = "application/x-ndjson";
  const bool for_slack = is_second_choice(settings, "escape", {"none", "slack"})
                             .value_or(options.target.host == "hooks.slack.com");
  if (const YamlNode* body = settings.find("body")) {
    options.body.emplace(*body, for_slack ? BodyTemplate::Escape::slack : BodyTemplate::Escape::none,
                         context.diagnostics);
  } else if (settings.find("escape") != nullptr) {
    context.diagnostics.error(settings.position_of("escape"), "'escape' needs a 'body'");
  }
  return {[options] { return std::make_unique<HttpSink>(options); }};
}

}  // namespace weir
