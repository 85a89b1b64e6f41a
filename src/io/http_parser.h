#pragma once

#include <absl/strings/ascii.h>
#include <boost/beast/http/basic_parser.hpp>

#include "io/endpoint.h"
#include "io/http_server.h"

// Slow to compile, so only for the .cpp files of this folder.

namespace weir {

/// Fills in one request. Beast's own parser would allocate whatever Content-Length claims; this takes memory
/// only as the body arrives, and fails with `no_buffer_space` when the request's budget has none.
class HttpRequestParser final : public boost::beast::http::basic_parser<true> {
 public:
  explicit HttpRequestParser(HttpRequest& request) : request_(request) {}

  bool is_head() const { return is_head_; }
  bool is_version_1_0() const { return version_ < 11; }

 private:
  using Text = boost::beast::string_view;

  void on_request_impl(boost::beast::http::verb verb, Text method, Text target, int version,
                       ErrorCode& /*error*/) override {
    is_head_ = verb == boost::beast::http::verb::head;
    version_ = version;
    request_.method = is_head_ ? Text("GET") : method;
    request_.path = target.substr(0, target.find('?'));
  }

  void on_field_impl(boost::beast::http::field /*field*/, Text name, Text value,
                     ErrorCode& /*error*/) override {
    if (is_header_done()) return;  // A trailer.
    absl::AsciiStrToLower(&request_.headers.emplace_back(name, value).first);
  }

  std::size_t on_body_impl(Text bytes, ErrorCode& error) override {
    if (!request_.memory.resize(request_.body.size() + bytes.size())) {
      error = asio::error::no_buffer_space;
      return 0;
    }
    request_.body.append(bytes.data(), bytes.size());
    return bytes.size();
  }

  std::size_t on_chunk_body_impl(std::uint64_t /*left*/, Text bytes, ErrorCode& error) override {
    return on_body_impl(bytes, error);
  }

  void on_response_impl(int, Text, int, ErrorCode&) override {}
  void on_header_impl(ErrorCode&) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>&, ErrorCode&) override {}
  void on_chunk_header_impl(std::uint64_t, Text, ErrorCode&) override {}
  void on_finish_impl(ErrorCode&) override {}

  HttpRequest& request_;
  bool is_head_ = false;
  int version_ = 11;
};

}  // namespace weir
