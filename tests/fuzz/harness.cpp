#include "harness.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <optional>

namespace weir {
namespace {

std::optional<std::string_view> input_in_hand;

}  // namespace

void require(bool kept, std::string_view promise) {
  if (kept) return;
  std::cerr << "ERROR: it is not true that " << promise << '\n';
  std::abort();
}

void require_same(std::string_view left, std::string_view right, std::string_view promise) {
  if (left != right) std::cerr << left << "\n  differs from\n" << right << '\n';
  require(left == right, promise);
}

void require_cause(const LoadError& error) {
  require(std::ranges::any_of(error.diagnostics(),
                              [](const Diagnostic& each) {
                                return each.severity == Diagnostic::Severity::error && !each.message.empty();
                              }),
          "a refusal names an error");
}

}  // namespace weir

extern "C" {

std::FILE* __real_fopen(const char* path, const char* mode);

/// The linker sends weir's calls of fopen here. It sends libFuzzer's too, as when that saves a finding.
std::FILE* __wrap_fopen(const char* path, const char* mode) {
  if (!weir::input_in_hand || mode[0] != 'r') return __real_fopen(path, mode);
  const std::string_view text = path == weir::kInputPath ? *weir::input_in_hand : "a.example\n10.0.0.0/8\n";
  return fmemopen(const_cast<char*>(text.data()), text.size(), "r");
}

/// What OpenSSL calls for certificates and keys.
std::FILE* fopen64(const char* path, const char* mode) { return __wrap_fopen(path, mode); }

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  weir::input_in_hand.emplace(reinterpret_cast<const char*>(data), size);
  weir::fuzz(*weir::input_in_hand);
  weir::input_in_hand.reset();
  return 0;
}

}  // extern "C"
