#include "sinks/http_target.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <curl/curl.h>
#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

namespace weir {
namespace {

using CurlUrl = std::unique_ptr<CURLU, decltype(&curl_url_cleanup)>;

std::string url_part(const CurlUrl& url, CURLUPart part) {
  char* text = nullptr;
  std::string copy = curl_url_get(url.get(), part, &text, 0) == CURLUE_OK ? text : "";
  curl_free(text);
  return copy;
}

/// Empty if it is absent or wrong.
CurlUrl read_url(const Settings& settings, std::string_view key) {
  CurlUrl url(curl_url(), curl_url_cleanup);
  const std::optional<std::string> text = settings.text(key);
  if (!text) return url;
  const bool is_http =
      absl::StartsWithIgnoreCase(*text, "http://") || absl::StartsWithIgnoreCase(*text, "https://");
  if (!is_http || text->contains('\0') ||
      curl_url_set(url.get(), CURLUPART_URL, text->c_str(), 0) != CURLUE_OK) {
    settings.refuse(key, fmt::format("'{}' must be a URL that starts with http:// or https://", key));
  }
  return url;
}

std::vector<std::string> read_request_headers(const Settings& settings) {
  static const RE2 kName(R"([\w!#$%&'*+.^`|~-]+)");
  std::vector<std::string> headers;
  for (const auto& [key, node] : settings.entries("headers")) {
    const std::string name(key.text);
    std::string value = read_text(node, "a header", settings.diagnostics()).value_or("");
    absl::StripAsciiWhitespace(&value);  // A secret from a file often ends in a newline.
    if (!RE2::FullMatch(name, kName)) {
      settings.diagnostics().error(key.position, "a header's name has letters, digits and hyphens");
    } else if (std::ranges::any_of(value, absl::ascii_iscntrl)) {
      settings.diagnostics().error(node.position, "a header cannot hold a line break or a control character");
    }
    headers.push_back(value.empty() ? name + ";" : fmt::format("{}: {}", name, value));
  }
  return headers;
}

}  // namespace

std::vector<std::string_view> with_http_target_keys(std::vector<std::string_view> own) {
  own.insert(own.end(), {"url", "headers", "timeout", "ca", "proxy"});
  return own;
}

Duration read_period(const Settings& settings, std::string_view key, Duration otherwise) {
  const Duration period = settings.duration(key).value_or(otherwise);
  if (period >= kMillisecond && period <= 30 * 24 * 60 * kMinute) return period;
  settings.refuse(key, fmt::format("'{}' must be from 1ms to 30d", key));
  return otherwise;
}

HttpTarget read_http_target(const Settings& settings, std::string_view endpoint) {
  settings.require("url");
  const CurlUrl url = read_url(settings, "url");
  if (!endpoint.empty()) {
    std::string path = url_part(url, CURLUPART_PATH);
    path.erase(path.find_last_not_of('/') + 1);
    if (!path.ends_with(endpoint)) path += endpoint;
    curl_url_set(url.get(), CURLUPART_PATH, path.c_str(), 0);
  }
  HttpTarget target{.url = url_part(url, CURLUPART_URL),
                    .host = absl::AsciiStrToLower(url_part(url, CURLUPART_HOST)),
                    .headers = read_request_headers(settings),
                    .proxy = url_part(read_url(settings, "proxy"), CURLUPART_URL)};
  target.timeout = read_period(settings, "timeout", target.timeout);
  target.authorities = settings.input_path("ca").value_or("");
  return target;
}

}  // namespace weir
