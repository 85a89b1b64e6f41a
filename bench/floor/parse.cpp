// The floor: what it costs to read, validate and parse a file, and do nothing with it.

#include <iostream>

#include "blocks.h"

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument("usage: bench_parse FILE");
  std::size_t objects = 0;
  weir::bench::for_each_object(argv[1], [&](simdjson::dom::object) { ++objects; });
  std::cout << objects << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
