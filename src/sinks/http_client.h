#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sinks/sink.h"

namespace weir {

/// Where and how a sink posts. The URL, the proxy and the headers may hold secrets.
struct HttpTarget {
  std::string url;
  std::string host;
  std::vector<std::string> headers;  ///< As libcurl takes them.
  std::string content_type = "application/json";
  std::string proxy;
  std::string authorities;  ///< A file of certificates to trust in place of the system's.
  Duration timeout = 10 * kSecond;
};

/// `own`, and the keys that `read_http_target` reads.
std::vector<std::string_view> with_http_target_keys(std::vector<std::string_view> own);
/// `endpoint` is added to the URL's path, unless that ends in it.
HttpTarget read_http_target(const Settings& settings, const SettingsContext& context,
                            std::string_view endpoint = {});
/// As Settings::duration, from 1 ms to 30 days.
Duration read_period(const Settings& settings, std::string_view key, Duration otherwise);

/// Posts to one target over a connection that it keeps. For one thread at a time.
class HttpClient {
 public:
  explicit HttpClient(const HttpTarget& target);
  ~HttpClient();

  /// Gives the refusal if this body will never be taken. Throws std::runtime_error or SinkBusy if it may be
  /// taken later. No message repeats any of the target.
  std::optional<RecordRefused> post(const std::string& body);

 private:
  struct Handles;
  std::unique_ptr<Handles> handles_;
};

}  // namespace weir
