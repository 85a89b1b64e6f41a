#include "sinks/http_client.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <curl/curl.h>
#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <system_error>

namespace weir {
namespace {

constexpr Duration kOneMillisecond = kSecond / 1000;
constexpr std::size_t kKeptReplyBytes = 512;
constexpr curl_off_t kLongestRetryAfterSeconds = 3600;
/// These blame the address, the credentials or the moment, and not the record.
constexpr std::array<long, 8> kPassingClientErrors{401, 403, 404, 405, 407, 408, 410, 429};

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
  if (!is_http || text->find('\0') != std::string::npos ||
      curl_url_set(url.get(), CURLUPART_URL, text->c_str(), 0) != CURLUE_OK) {
    settings.diagnostics().error(settings.find(key)->position,
                                 fmt::format("'{}' must be a URL that starts with http:// or https://", key));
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

std::size_t keep_start_of_reply(char* bytes, std::size_t /*one*/, std::size_t size, void* reply) {
  std::string& text = *static_cast<std::string*>(reply);
  text.append(bytes, std::min(size, kKeptReplyBytes - text.size()));
  return size;
}

}  // namespace

std::vector<std::string_view> with_http_target_keys(std::vector<std::string_view> own) {
  for (const std::string_view key : {"url", "headers", "timeout", "ca", "proxy"}) own.push_back(key);
  return own;
}

Duration read_period(const Settings& settings, std::string_view key, Duration otherwise) {
  const Duration period = settings.duration(key).value_or(otherwise);
  if (period >= kOneMillisecond && period <= 30 * 24 * 60 * kMinute) return period;
  settings.diagnostics().error(settings.find(key)->position,
                               fmt::format("'{}' must be from 1ms to 30d", key));
  return otherwise;
}

HttpTarget read_http_target(const Settings& settings, const SettingsContext& context,
                            std::string_view endpoint) {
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
  if (const std::optional<std::string> file = settings.text("ca")) {
    target.authorities = context.folder / *file;
    if (std::error_code ignored; !std::filesystem::is_regular_file(target.authorities, ignored)) {
      settings.diagnostics().error(settings.find("ca")->position,
                                   "'ca' must name a file of certificates; paths are relative to this file");
    }
  }
  return target;
}

struct HttpClient::Handles {
  template <typename Setting>
  void set(CURLoption option, Setting value) const {
    if (const CURLcode code = curl_easy_setopt(easy.get(), option, value); code != CURLE_OK)
      throw std::runtime_error(std::string("cannot set up libcurl: ") + curl_easy_strerror(code));
  }

  template <typename Number>
  Number get(CURLINFO info) const {
    Number value = 0;
    curl_easy_getinfo(easy.get(), info, &value);
    return value;
  }

  void add_header(const std::string& line) {
    curl_slist* const longer = curl_slist_append(headers.get(), line.c_str());
    if (longer == nullptr) throw std::bad_alloc();
    if (!headers) headers.reset(longer);
  }

  std::string reply;
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers{nullptr, curl_slist_free_all};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy{curl_easy_init(), curl_easy_cleanup};
};

HttpClient::HttpClient(const HttpTarget& target) : handles_(std::make_unique<Handles>()) {
  Handles& curl = *handles_;
  const auto is_content_type = [](const std::string& line) {
    return absl::StartsWithIgnoreCase(line, "content-type:");
  };
  for (const std::string& line : target.headers) curl.add_header(line);
  if (std::ranges::none_of(target.headers, is_content_type))
    curl.add_header("Content-Type: " + target.content_type);
  curl.add_header("Expect:");  // Or a long body waits for a 100 that many servers never send.

  curl.set(CURLOPT_URL, target.url.c_str());
  curl.set(CURLOPT_PROTOCOLS_STR, "http,https");
  curl.set(CURLOPT_PROXY, target.proxy.c_str());  // When it is empty too, so that the environment has no say.
  curl.set(CURLOPT_NOPROXY, "");
  curl.set(CURLOPT_HTTPHEADER, curl.headers.get());
  curl.set(CURLOPT_USERAGENT, "weir/" WEIR_VERSION);
  curl.set(CURLOPT_TIMEOUT_MS, static_cast<long>(target.timeout / kOneMillisecond));
  curl.set(CURLOPT_NOSIGNAL, 1L);
  curl.set(CURLOPT_WRITEFUNCTION, keep_start_of_reply);
  curl.set(CURLOPT_WRITEDATA, &curl.reply);
  if (target.authorities.empty()) return;
  curl.set(CURLOPT_CAINFO, target.authorities.c_str());
  curl.set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));
}

HttpClient::~HttpClient() = default;

std::optional<RecordRefused> HttpClient::post(const std::string& body) {
  Handles& curl = *handles_;
  curl.reply.clear();
  curl.set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
  curl.set(CURLOPT_POSTFIELDS, body.data());
  // Not libcurl's longer message, which can quote the URL.
  if (const CURLcode code = curl_easy_perform(curl.easy.get()); code != CURLE_OK)
    throw std::runtime_error(curl_easy_strerror(code));

  const auto status = curl.get<long>(CURLINFO_RESPONSE_CODE);
  if (status / 100 == 2) return std::nullopt;
  const std::string message =
      fmt::format("HTTP status {}{}", status, status / 100 == 3 ? ", and redirects are not followed" : "");
  if (status / 100 == 4 && std::ranges::count(kPassingClientErrors, status) == 0)
    return RecordRefused(message, curl.reply);
  const auto seconds = curl.get<curl_off_t>(CURLINFO_RETRY_AFTER);
  throw SinkBusy(message, std::clamp<curl_off_t>(seconds, 0, kLongestRetryAfterSeconds) * kSecond);
}

}  // namespace weir
