#include "sinks/http_client.h"

#include <absl/strings/match.h>
#include <curl/curl.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace weir {
namespace {

constexpr std::size_t kKeptReplyBytes = 512;
constexpr curl_off_t kLongestRetryAfterSeconds = 3600;
/// These blame the address, the credentials or the moment, and not the record.
constexpr std::array<long, 8> kPassingClientErrors{401, 403, 404, 405, 407, 408, 410, 429};

std::size_t keep_start_of_reply(char* bytes, std::size_t /*one*/, std::size_t size, void* reply) {
  std::string& text = *static_cast<std::string*>(reply);
  text.append(bytes, std::min(size, kKeptReplyBytes - text.size()));
  return size;
}

}  // namespace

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
  curl.set(CURLOPT_TIMEOUT_MS, static_cast<long>(target.timeout / kMillisecond));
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
  if (status / 100 == 4 && !std::ranges::contains(kPassingClientErrors, status))
    return RecordRefused(message, curl.reply);
  const auto seconds = curl.get<curl_off_t>(CURLINFO_RETRY_AFTER);
  throw SinkBusy(message, std::clamp<curl_off_t>(seconds, 0, kLongestRetryAfterSeconds) * kSecond);
}

}  // namespace weir
