#pragma once

#include <simdjson.h>

#include <cstring>
#include <fstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace weir::bench {

/// Reads a file of JSON lines in blocks of 128 KiB, and validates and parses each on the calling thread.
template <typename Visit>
void for_each_object(const char* path, const Visit& visit) {
  constexpr std::size_t kBlockBytes = std::size_t{128} << 10;
  std::ifstream file;
  file.rdbuf()->pubsetbuf(nullptr, 0);
  file.open(path, std::ios::binary);
  if (!file) throw std::runtime_error(std::string("cannot open ") + path);

  simdjson::dom::parser parser;
#ifdef SIMDJSON_THREADS_ENABLED
  parser.threaded = false;
#endif
  std::vector<char> block(kBlockBytes + simdjson::SIMDJSON_PADDING);
  std::size_t held = 0;
  while (file) {
    file.read(block.data() + held, static_cast<std::streamsize>(kBlockBytes - held));
    held += static_cast<std::size_t>(file.gcount());
    if (held == 0) break;
    const std::size_t whole = std::string_view(block.data(), held).rfind('\n') + 1;
    if (whole == 0) throw std::runtime_error("a line is longer than a block, or has no end");
    simdjson::dom::document_stream objects = parser.parse_many(block.data(), whole, kBlockBytes);
    for (const simdjson::dom::object object : objects) visit(object);
    held -= whole;
    std::memmove(block.data(), block.data() + whole, held);
  }
}

}  // namespace weir::bench
