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

}  // namespace

SinkOpener read_http_sink(const YamlNode& node, SettingsContext& context) {
  static constexpr std::array<std::string_view, 2> kFormats{"json", "lines"};
  static constexpr std::array<std::string_view, 2> kEscapes{"none", "slack"};
  const Settings settings(node, "an http sink", context,
                          with_http_target_keys({"type", "batch", "format", "body", "escape"}));
  WebhookOptions options{.target = read_http_target(settings)};
  options.batch = settings.integer("batch", 1, PostingSink::kMaxBatch).value_or(1);
  options.as_lines = settings.choice("format", kFormats) == 1U;
  if (options.as_lines) options.target.content_type = "application/x-ndjson";
  const bool for_slack =
      settings.choice("escape", kEscapes).value_or(options.target.host == "hooks.slack.com" ? 1 : 0) == 1;
  if (const YamlNode* body = settings.find("body")) {
    options.body.emplace(*body, for_slack ? BodyTemplate::Escape::slack : BodyTemplate::Escape::none,
                         context.diagnostics);
  } else if (settings.find("escape") != nullptr) {
    context.diagnostics.error(settings.position_of("escape"), "'escape' needs a 'body'");
  }
  return {[options] { return std::make_unique<HttpSink>(options); }};
}

}  // namespace weir
