// Fills and reads the topics of the Kafka rows, and is their floor: a bare consume loop that only parses.

#include <simdjson.h>

#include <chrono>
#include <fstream>
#include <iostream>
#include <thread>

#include "io/kafka_producer.h"
#include "kafka/partition_list.h"
#include "kafka/topics.h"

namespace weir::bench {
namespace {

using Clock = std::chrono::steady_clock;

struct Topic {
  KafkaSettings settings;
  std::string name;
};

/// A line goes to the partition of its key; one that has no key goes to them all.
void load(const Topic& topic, const std::string& key, const std::string& path, double per_second) {
  KafkaProducer producer(topic.settings,
                         {{"compression.type", "none"}, {"linger.ms", per_second > 0 ? "5" : "100"}});
  const std::int32_t partitions = count_partitions(producer.client(), topic.name);
  std::ifstream file(path);
  simdjson::dom::parser parser;
  const auto start = Clock::now();
  double sent = 0;
  bool all_fit = file.is_open();
  for (std::string line; std::getline(file, line); ++sent) {
    if (per_second > 0)
      std::this_thread::sleep_until(start + std::chrono::duration<double>(sent / per_second));
    if (simdjson::dom::element value; parser.parse(line)[key].get(value) == simdjson::SUCCESS) {
      all_fit &= producer.send(topic.name, {simdjson::minify(value), line});
      continue;
    }
    for (std::int32_t partition = 0; partition < partitions; ++partition)
      all_fit &= producer.send(topic.name, {std::nullopt, line, partition});
  }
  for (const KafkaProducer::Delivery& delivery : producer.flush()) check_kafka(delivery.error, "load");
  if (!all_fit) throw std::runtime_error("cannot load " + path);
}

/// Gives the seconds from the first fetch to the last message.
double consume(const Topic& topic, const auto& visit) {
  // The queue is never full, or the library would stop fetching for up to a second.
  const KafkaClient consumer = open_kafka_client(RD_KAFKA_CONSUMER, topic.settings,
                                                 {{"group.id", "floor"},
                                                  {"enable.auto.commit", "false"},
                                                  {"enable.auto.offset.store", "false"},
                                                  {"enable.partition.eof", "true"},
                                                  {"fetch.wait.max.ms", "10"},
                                                  {"queued.min.messages", "10000000"},
                                                  {"queued.max.messages.kbytes", "2097151"}});
  std::int32_t unfinished = count_partitions(consumer.get(), topic.name);
  PartitionList partitions;
  for (std::int32_t partition = 0; partition < unfinished; ++partition)
    partitions.add(topic.name, partition, 0);
  const auto start = Clock::now();
  check_kafka(rd_kafka_assign(consumer.get(), partitions.get()), "fetch");
  while (unfinished > 0) {
    constexpr int kPatienceMilliseconds = 60'000;
    const KafkaOwner<rd_kafka_message_t, rd_kafka_message_destroy> message(
        rd_kafka_consumer_poll(consumer.get(), kPatienceMilliseconds));
    if (!message) throw std::runtime_error("nothing more comes");
    if (message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
      --unfinished;
    } else {
      if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR) check_kafka(message->err, "fetch");
      visit(std::string_view(static_cast<const char*>(message->payload), message->len));
    }
  }
  return std::chrono::duration<double>(Clock::now() - start).count();
}

void parse_all(const Topic& topic) {
  simdjson::dom::parser parser;
  std::size_t objects = 0;
  const double seconds = consume(topic, [&](std::string_view value) {
    objects += parser.parse(value.data(), value.size()).is_object() ? 1 : 0;
  });
  std::cout << objects << ' ' << seconds << '\n';
}

}  // namespace
}  // namespace weir::bench

int main(int argc, char** argv) try {
  using namespace weir;
  const std::vector<std::string> words(argv + 1, argv + argc);
  const bench::Topic topic{{.properties = {{"bootstrap.servers", words.at(1)}}}, words.at(2)};
  if (words[0] == "create") {
    create_topic(KafkaProducer(topic.settings, {}).client(), topic.name, std::stoi(words.at(3)), {});
  } else if (words[0] == "load") {
    bench::load(topic, words.at(3), words.at(4), std::stod(words.at(5)));
  } else if (words[0] == "print") {
    bench::consume(topic, [](std::string_view value) { std::cout << value << '\n'; });
  } else {
    bench::parse_all(topic);
  }
} catch (const std::out_of_range&) {
  std::cerr << "usage: bench_kafka create|load|print|parse BROKER TOPIC [PARTITIONS | KEY FILE PER_SECOND]\n";
  return 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
