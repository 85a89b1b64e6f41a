#include "stream.h"

#include <ctime>
#include <utility>

namespace weir::bench {
namespace {

constexpr Milliseconds kStart = 1'700'000'000'000;
constexpr Milliseconds kSpan = 5 * kOneMinute;
constexpr std::array kRegions{"eu-west-1", "eu-north-1", "us-east-2", "us-west-1", "ap-south-1", "sa-east-1"};
constexpr std::array kAgents{"Firefox", "Chrome", "Mobile Safari", "okhttp", "curl", "python-requests"};

}  // namespace

Stream::Stream(std::filesystem::path folder, Integer events, Layout layout)
    : folder_(std::move(folder)), events_(events), layout_(layout) {}

bool Stream::next() {
  if (id_ + 1 == events_) return false;
  ++id_;
  const Milliseconds before = std::exchange(now_, kStart + id_ * kSpan / events_);
  id_in_millisecond_ = now_ == before ? id_in_millisecond_ + 1 : 0;
  return true;
}

std::string Stream::unread_fields() {
  if (layout_ == Layout::bare) return "";
  const std::uint64_t bits = random_();
  std::string fields =
      fmt::format(R"(,"ip":"{}","region":"{}","agent":"{}/{}.{}","trace":"{:016x}")", ipv4(bits >> 32),
                  kRegions[bits % kRegions.size()], kAgents[(bits >> 8) % kAgents.size()], bits >> 16 & 127,
                  bits >> 24 & 7, bits);
  if (layout_ != Layout::large) return fields;
  fields += R"(,"spans":[)";
  while (fields.size() < 4800) {
    const std::uint64_t span = random_();
    fields += fmt::format(R"({{"span":"{:016x}","micros":{},"peer":{{"ip":"{}","port":{}}},)"
                          R"("note":"sent \"{}\" to the upstream, which answered in time"}},)",
                          span, span % 90'000, ipv4(span >> 32), span >> 16 & 0xffff,
                          kAgents[span % kAgents.size()]);
  }
  fields.back() = ']';
  return fields;
}

std::string Stream::write(std::string_view kind, std::string_view fields) {
  std::string line = fmt::format(R"({{"ts":{},"id":{},"kind":"{}",{}{}}})",
                                 layout_ == Layout::rfc3339 ? rfc3339(now_) : std::to_string(now_), id_, kind,
                                 fields, unread_fields());
  if (layout_ == Layout::shuffled) {
    held_for_shuffle_[now_] += line + '\n';
  } else {
    file("input.jsonl") << line << '\n';
  }
  return line;
}

void Stream::expect(const std::string& rules, std::string_view rule, Milliseconds time, std::string_view data,
                    bool cleared) {
  file(rules + ".expected") << fmt::format(R"({{"rule":"{}","time":{},{}"data":{{{}}}}})", rule,
                                           rfc3339(time), cleared ? R"("cleared":true,)" : "", data)
                            << '\n';
}

std::ostream& Stream::file(const std::string& name) {
  const auto [entry, is_new] = files_.try_emplace(name);
  if (is_new) {
    entry->second.exceptions(std::ios::failbit | std::ios::badbit);
    entry->second.open(folder_ / name);
  }
  return entry->second;
}

std::ostream& Stream::start_rules(const std::string& rules, std::string_view kind) {
  return file(rules + ".yaml") << fmt::format("time: ts\ntypes:\n  {0}: {{where: kind == '{0}'}}\nrules:\n",
                                              kind);
}

void Stream::finish() {
  // Events of one millisecond stay together, because their order decides results.
  std::vector<const std::string*> left;
  left.reserve(held_for_shuffle_.size());
  for (const auto& [time, lines] : held_for_shuffle_) left.push_back(&lines);
  for (; !left.empty(); left.pop_back()) {
    std::swap(left[below(std::ssize(left))], left.back());
    file("input.jsonl") << *left.back();
  }
  for (auto& [name, file] : files_) file.close();
}

std::string rfc3339(Milliseconds time) {
  const std::time_t seconds = time / kOneSecond;
  std::tm parts{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%FT%T", gmtime_r(&seconds, &parts));
  return fmt::format(R"("{}.{:03}Z")", text.data(), time % kOneSecond);
}

std::string ipv4(std::uint32_t address) {
  return fmt::format("{}.{}.{}.{}", address >> 24, address >> 16 & 255, address >> 8 & 255, address & 255);
}

std::vector<Windows::Member>& Windows::at(Integer key, Milliseconds now) {
  std::vector<Member>& members = members_[key];
  std::erase_if(members, [&](const Member& member) { return now - member.time >= length_; });
  return members;
}

const std::vector<Windows::Member>& Windows::add(Integer key, Milliseconds now, Integer value) {
  std::vector<Member>& members = at(key, now);
  members.push_back({now, value});
  return members;
}

}  // namespace weir::bench
