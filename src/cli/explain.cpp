#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <algorithm>

#include "cli/commands.h"
#include "cli/explanation.h"
#include "cli/wording.h"
#include "core/json.h"

namespace weir {
namespace {

using Described = Explanation::Node;

std::string details(const Described& node) {
  std::string text;
  for (const std::string* part : {&node.index, &node.retention, &node.placement}) {
    if (!part->empty()) text.append(text.empty() ? "" : "; ").append(*part);
  }
  return text;
}

void print_node(const Explanation& explanation, const Described& node, std::size_t depth) {
  const std::string indent(2 * depth, ' ');
  const std::string sharing =
      node.rules.size() > 1 ? fmt::format("  [{}, shared by {} rules]", node.id, node.rules.size()) : "";
  fmt::print("{}{} {}{}\n", indent, node.kind, printable(node.label), sharing);
  if (!details(node).empty()) fmt::print("{}  ({})\n", indent, printable(details(node)));
  for (const std::string& scan : node.scans) fmt::print("{}  SCAN: {}\n", indent, printable(scan));
  for (const std::size_t index : node.inputs) {
    const Described& input = explanation.nodes[index];
    if (input.kind == "alpha" || input.kind == "memory") print_node(explanation, input, depth + 1);
  }
}

void print_text(const Explanation& explanation) {
  for (const Explanation::Rule& rule : explanation.rules) {
    fmt::print("{}: {} at {}, stage {}\n", printable(rule.name), rule.kind, printable(rule.position),
               rule.stage);
    fmt::print("  runs {}\n", printable(rule.workers));
    for (const std::size_t node : rule.nodes) print_node(explanation, explanation.nodes[node], 1);
    fmt::print("\n");
  }
  const auto count = [&](auto wanted) {
    return static_cast<std::uint64_t>(std::ranges::count_if(explanation.nodes, wanted));
  };
  fmt::print("{} of {} split over all workers; {}, {} shared, {} with a scan\n",
             std::ranges::count_if(explanation.rules, &Explanation::Rule::split),
             counted(explanation.rules.size(), "rule"), counted(explanation.nodes.size(), "node"),
             count([](const Described& node) { return node.rules.size() > 1; }),
             count([](const Described& node) { return !node.scans.empty(); }));
}

void print_json(const Explanation& explanation) {
  Arena arena;
  const auto text = [](std::string_view value) { return Value::of_text(value); };
  const auto list = [&](const auto& items, auto convert) {
    auto* const values = arena.allocate<Value>(items.size());
    return Value::of_list({values, std::ranges::transform(items, values, convert).out});
  };
  const auto map = [&](std::initializer_list<std::pair<std::string_view, Value>> entries) {
    auto* const members = arena.allocate<Member>(entries.size());
    Member* end = members;
    for (const auto& [key, value] : entries) *end++ = {text(key), value};
    return Value::of_map({members, end});
  };
  const auto id = [&](std::size_t node) { return text(explanation.nodes[node].id); };
  const auto rule = [&](const Explanation::Rule& r) {
    return map({{"name", text(r.name)},
                {"position", text(r.position)},
                {"kind", text(r.kind)},
                {"stage", Value::of_integer(r.stage)},
                {"split", Value::of_bool(r.split)},
                {"workers", text(r.workers)},
                {"nodes", list(r.nodes, id)}});
  };
  const auto node = [&](const Described& n) {
    return map({{"id", text(n.id)},
                {"kind", text(n.kind)},
                {"label", text(n.label)},
                {"index", text(n.index)},
                {"retention", text(n.retention)},
                {"placement", text(n.placement)},
                {"scans", list(n.scans, text)},
                {"inputs", list(n.inputs, id)},
                {"rules", list(n.rules, text)}});
  };
  std::string json;
  write_json(map({{"rules", list(explanation.rules, rule)}, {"nodes", list(explanation.nodes, node)}}), json);
  fmt::print("{}\n", json);
}

std::string caption(const Described& node) {
  std::string text = printable(node.kind + ' ' + node.label);
  if (!details(node).empty()) text += '\n' + printable(details(node));
  return node.scans.empty() ? text : text + "\nSCAN";
}

void print_dot(const Explanation& explanation) {
  fmt::print("digraph network {{\n  node [shape=box];\n");
  for (const Described& node : explanation.nodes) {
    const std::string label =
        absl::StrReplaceAll(caption(node), {{"\\", "\\\\"}, {"\"", "\\\""}, {"&", "&amp;"}, {"\n", "\\n"}});
    fmt::print("  {} [label=\"{}\"{}];\n", node.id, label, node.kind == "memory" ? ", shape=cylinder" : "");
    for (const std::size_t input : node.inputs)
      fmt::print("  {} -> {};\n", explanation.nodes[input].id, node.id);
  }
  fmt::print("}}\n");
}

void print_mermaid(const Explanation& explanation) {
  fmt::print("flowchart TD\n");
  for (const Described& node : explanation.nodes) {
    const std::string label = absl::StrReplaceAll(caption(node), {{"#", "#35;"},
                                                                  {"\"", "#34;"},
                                                                  {"&", "#38;"},
                                                                  {"<", "#60;"},
                                                                  {">", "#62;"},
                                                                  {"`", "#96;"},
                                                                  {"\n", "<br>"}});
    const bool is_memory = node.kind == "memory";
    fmt::print("  {}{}\"{}\"{}\n", node.id, is_memory ? "[(" : "[", label, is_memory ? ")]" : "]");
    for (const std::size_t input : node.inputs)
      fmt::print("  {} --> {}\n", explanation.nodes[input].id, node.id);
  }
}

}  // namespace

ExitStatus explain_command(const ExplainOptions& options) {
  const Rules rules = Rules::load({options.rules}, {}, options.sigma_mapping);
  print_warnings(rules.warnings());
  const Explanation explanation = explain(rules);
  if (options.format == "json") {
    print_json(explanation);
  } else if (options.format == "dot") {
    print_dot(explanation);
  } else if (options.format == "mermaid") {
    print_mermaid(explanation);
  } else {
    print_text(explanation);
  }
  return ExitStatus::done;
}

}  // namespace weir
