#include <iostream>

#include "stream.h"

int main(int argc, char** argv) try {
  using namespace weir::bench;
  struct Generator {
    void (*write)(Stream&);
    Layout layout = Layout::usual;
  };
  const std::map<std::string, Generator> generators{
      {"filter", {filter}},
      {"enrich", {enrich}},
      {"threshold", {threshold}},
      {"sequence", {sequence}},
      {"absence", {absence}},
      {"messages", {messages}},
      {"lists", {lists}},
      {"payments", {payments, Layout::bare}},
      {"hot-key", {hot_key}},
      {"joins", {joins}},
      {"churn", {churn}},
      {"stored", {stored}},
      {"sigma-office", {windows_office}},
      {"sigma-servers", {windows_servers}},
      {"small-events", {threshold, Layout::bare}},
      {"large-events", {threshold, Layout::large}},
      {"rfc3339", {threshold, Layout::rfc3339}},
      {"unsorted", {threshold, Layout::shuffled}},
  };
  if (argc != 4 || !generators.contains(argv[1])) {
    throw std::invalid_argument("usage: bench_generate STREAM EVENTS FOLDER");
  }
  const Integer events = std::stoll(argv[2]);
  if (events < 100) throw std::invalid_argument("a stream needs at least 100 events");
  const Generator& generator = generators.at(argv[1]);
  Stream stream(argv[3], events, generator.layout);
  generator.write(stream);
  stream.finish();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
