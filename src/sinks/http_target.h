#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/settings.h"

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
HttpTarget read_http_target(const Settings& settings, std::string_view endpoint = {});
/// As Settings::duration, from 1 ms to 30 days.
Duration read_period(const Settings& settings, std::string_view key, Duration otherwise);

}  // namespace weir
