#include "scenario.h"

#include "core/time_text.h"

namespace weir::oracle {
namespace {

std::string flow(const Part& part, const std::string& key_quote) {
  if (part.kind == Part::Kind::scalar) return part.text;
  std::string text;
  for (const Part& item : part.items) {
    if (!text.empty()) text += part.kind == Part::Kind::conjunction ? " && " : ", ";
    if (part.kind == Part::Kind::map) text.append(key_quote).append(item.key).append(key_quote).append(": ");
    text += flow(item, key_quote);
  }
  if (part.kind == Part::Kind::conjunction) return '"' + text + '"';
  return part.kind == Part::Kind::map ? '{' + text + '}' : '[' + text + ']';
}

/// Whether anything in `part` could be left out.
bool leave_out(Part& part, const std::function<bool()>& still_fails, int depth) {
  bool smaller = false;
  for (std::size_t i = part.items.size(); i-- > 0;) {
    if (depth > 0) {
      smaller |= leave_out(part.items[i], still_fails, depth - 1);
      continue;
    }
    // Without its times, every example would turn into one about missing times.
    if (part.items[i].key == "time" || part.items[i].key == "ts") continue;
    const auto place = static_cast<std::ptrdiff_t>(i);
    Part item = std::move(part.items[i]);
    part.items.erase(part.items.begin() + place);
    if (still_fails()) {
      smaller = true;
    } else {
      part.items.insert(part.items.begin() + place, std::move(item));
    }
  }
  return smaller;
}

}  // namespace

Part Part::all_of(const std::vector<std::string>& tests) {
  Part part{Kind::conjunction};
  for (const std::string& test : tests) part.items.push_back(plain(test));
  return part;
}

Part& Part::set(std::string name, Part value) {
  value.key = std::move(name);
  items.push_back(std::move(value));
  return *this;
}

std::string to_yaml(const Part& part) { return flow(part, ""); }

std::string Scenario::rule_file() const {
  std::string text;
  for (const Part& section : file.items) {
    text += section.key + ":";
    if (section.items.empty()) text += " " + to_yaml(section);
    for (const Part& item : section.items) {
      text += "\n  " + (section.kind == Part::Kind::map ? item.key + ": " : "- ") + to_yaml(item);
    }
    text += '\n';
  }
  return text;
}

std::vector<std::string> Scenario::lines() const {
  std::vector<std::string> lines;
  lines.reserve(input.items.size());
  for (const Part& object : input.items) lines.push_back(flow(object, "\""));
  return lines;
}

std::string Scenario::with_test(const std::string& name, const std::vector<std::string>& records) const {
  std::string text = rule_file() + "tests:\n  - name: " + name + "\n    input:";
  for (const Part& object : input.items) text += "\n      - " + to_yaml(object);
  if (advance != 0) text += "\n    advance: " + format_duration(advance);
  text += records.empty() ? "\n    expect: []" : "\n    expect:";
  for (const std::string& record : records) text += "\n      - " + record;
  return text + '\n';
}

Scenario shrink(Scenario scenario, const std::function<bool(const Scenario&)>& still_fails) {
  constexpr int kDeepest = 7;
  const auto fails = [&] { return still_fails(scenario); };
  for (bool smaller = true; smaller;) {
    smaller = false;
    for (int depth = 0; depth < kDeepest; ++depth) {
      smaller |= leave_out(scenario.file, fails, depth + 1);
      smaller |= leave_out(scenario.input, fails, depth);
    }
  }
  return scenario;
}

}  // namespace weir::oracle
