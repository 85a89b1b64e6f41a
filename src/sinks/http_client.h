#pragma once

#include <memory>
#include <optional>
#include <string>

#include "sinks/http_target.h"
#include "sinks/sink.h"

namespace weir {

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
