#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "rules/text_file.h"
#include "rules/yaml.h"
#include "rules/yaml_source.h"

namespace weir {
namespace {

using Kind = YamlNode::Kind;
using Style = YamlNode::Style;

/// Ends the parse after an error that leaves the rest of the file without meaning.
struct ParseAbandoned {};

/// The size of a subtree with its aliases written out.
struct Extent {
  std::size_t nodes = 1;
  std::size_t bytes = 0;
  std::size_t depth = 0;
};

/// Builds the tree from yaml-cpp's events, and refuses what yaml-cpp lets through.
class TreeBuilder : public YAML::EventHandler {
 public:
  TreeBuilder(const SourceText& source, Arena& arena, Diagnostics& diagnostics, const YamlRewrite& rewrite)
      : source_(source), text_(source.text()), arena_(arena), diagnostics_(diagnostics), rewrite_(rewrite) {}

  std::vector<YamlNode> take_documents() { return std::move(documents_); }

  void OnDocumentStart(const YAML::Mark& mark) override {
    const SourcePosition position = position_of(mark);
    if (std::exchange(has_document_, true) && !text_.substr(position.offset).starts_with("---")) {
      abandon(position, "this comes after the end of the YAML document; check the indentation and brackets");
    }
    anchors_.clear();
  }

  void OnDocumentEnd() override {
    for (const auto& [id, anchor] : anchors_) {
      if (anchor.used || anchor.node.kind != Kind::text || anchor.node.style != Style::plain) continue;
      diagnostics_.warning({&source_, text_.rfind('&', anchor.node.position.offset - 1)},
                           fmt::format("YAML reads a leading `&` as an anchor, and nothing uses this one; "
                                       "if it is part of the value, {}",
                                       kQuotingAdvice));
    }
  }

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    YamlNode node = start_node(mark, anchor);
    // An empty value is marked at the token after it.
    const std::string_view rest = text_.substr(node.position.offset, 8);
    const std::string_view word =
        rest.substr(0, rest.find_first_of(expects_key() ? ": \t\n,]}" : " \t\n,]}"));
    if (plain_scalar_kind(word) == Kind::null) node.text = word;
    if (node.text.empty() && !open_.empty()) {
      const Collection& parent = open_.back();
      node.position =
          parent.node.is_map() && !expects_key() ? children_.back().position : parent.node.position;
    }
    node.end = node.position.offset + node.text.size();
    add(node, {}, anchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    YamlNode node = start_node(mark, anchor);
    if (refuse_tag(node, tag)) return add(node, {}, anchor);
    node.text = value;
    if (tag == "?") {
      node.end = end_of_text_prefix(node, value.size());
    } else {
      read_style(node);
    }
    node.text = keep(rewrite_ && !expects_key() ? rewrite_(value, node.position) : value);
    node.kind = node.style == Style::plain ? plain_scalar_kind(node.text) : Kind::text;
    add(node, {.bytes = node.text.size()}, anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t id) override {
    const auto found = anchors_.find(id);
    if (found == anchors_.end())
      abandon(position_of(mark), "this alias is inside its own anchor, so it has no end");
    Anchor& anchor = found->second;
    anchor.used = true;
    aliased_.nodes += anchor.extent.nodes;
    aliased_.bytes += anchor.extent.bytes;
    if (aliased_.nodes > YamlFile::kMaxAliasNodes || aliased_.bytes > YamlFile::kMaxAliasBytes) {
      abandon(position_of(mark), fmt::format("aliases expand to more than the limit of {} values or {} MiB",
                                             YamlFile::kMaxAliasNodes, YamlFile::kMaxAliasBytes >> 20));
    }
    check_depth(position_of(mark), anchor.extent.depth);
    add(anchor.node, anchor.extent, YAML::NullAnchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value style) override {
    open(Kind::list, mark, tag, anchor, style);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override {
    open(Kind::map, mark, tag, anchor, style);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Collection {
    YamlNode node;
    bool is_flow = false;
    bool is_tagged = false;
    YAML::anchor_t anchor = YAML::NullAnchor;
    std::size_t first_child = 0;
    Extent extent;
  };
  struct Anchor {
    YamlNode node;
    Extent extent;
    bool used = false;
  };

  [[noreturn]] void abandon(const SourcePosition& position, std::string message) {
    diagnostics_.error(position, std::move(message));
    throw ParseAbandoned{};
  }

  SourcePosition position_of(const YAML::Mark& mark) const {
    return {&source_, std::min(static_cast<std::size_t>(mark.pos), text_.size())};
  }
  char byte_at(std::size_t offset) const { return offset < text_.size() ? text_[offset] : '\n'; }
  std::size_t column_of(std::size_t offset) const {
    return offset - source_.line_start(source_.line_of(offset));
  }
  bool expects_key() const {
    return !open_.empty() && open_.back().node.is_map() &&
           (children_.size() - open_.back().first_child) % 2 == 0;
  }

  std::string_view keep(std::string_view text) { return std::string_view(arena_.copy_of(text)); }

  YamlNode start_node(const YAML::Mark& mark, YAML::anchor_t anchor) {
    YamlNode node{.in_flow = !open_.empty() && open_.back().is_flow, .position = position_of(mark)};
    std::size_t& offset = node.position.offset;
    if (anchor != YAML::NullAnchor && byte_at(offset) == '&') {
      offset = skip_yaml_space(text_, text_.find_first_of(" \t\n,]}", offset));
    }
    if (!node.in_flow && mark.column > 0 && byte_at(offset - 1) <= ' ') refuse_tab_indentation(offset);
    return node;
  }

  void refuse_tab_indentation(std::size_t offset) {
    const std::string_view before = text_.substr(offset - column_of(offset), column_of(offset));
    const std::size_t tab = before.find_first_not_of(' ');
    if (tab != std::string_view::npos && before[tab] == '\t') {
      abandon({&source_, offset - before.size() + tab}, "YAML is indented with spaces, not tabs");
    }
  }

  /// A lone `!` gives the same tag as quotes do, so the source decides.
  bool refuse_tag(YamlNode& node, const std::string& tag) {
    if (tag == "?" || byte_at(node.position.offset) != '!') return false;
    diagnostics_.error(node.position, std::string(kTagMessage));
    node.kind = Kind::invalid;
    return true;
  }

  void read_style(YamlNode& node) {
    const std::size_t start = node.position.offset;
    node.end = start;
    if (byte_at(start) != '"' && byte_at(start) != '\'') {
      node.style = Style::block;
      return;
    }
    node.style = text_[start] == '"' ? Style::double_quoted : Style::single_quoted;
    node.end = end_of_quoted(text_, start);
    if (node.end == std::string_view::npos || leaves_its_block(text_.substr(start, node.end - start))) {
      abandon(node.position, "this quote is not closed; a value that goes on over lines must be indented");
    }
  }

  /// Whether quoted text takes in a line that, by its indentation, belongs to the next key or item.
  bool leaves_its_block(std::string_view quoted) const {
    std::size_t line_end = quoted.find('\n');
    if (line_end == std::string_view::npos) return false;
    const auto block =
        std::find_if(open_.rbegin(), open_.rend(), [](const auto& open) { return !open.is_flow; });
    if (block == open_.rend()) return false;
    const std::size_t block_column = column_of(block->node.position.offset);
    for (; line_end != std::string_view::npos; line_end = quoted.find('\n', line_end + 1)) {
      const std::size_t first = quoted.find_first_not_of(' ', line_end + 1);
      if (quoted[first] != '\n' && first - line_end - 1 <= block_column) return true;
    }
    return false;
  }

  void check_depth(const SourcePosition& position, std::size_t added) {
    if (open_.size() + added > YamlFile::kMaxDepth) {
      abandon(position, fmt::format("lists and maps nest deeper than the limit of {}", YamlFile::kMaxDepth));
    }
  }

  void open(Kind kind, const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
            YAML::EmitterStyle::value style) {
    YamlNode node = start_node(mark, anchor);
    check_depth(node.position, 1);
    const bool is_tagged = refuse_tag(node, tag);
    node.kind = kind;
    open_.push_back(
        {node, node.in_flow || style == YAML::EmitterStyle::Flow, is_tagged, anchor, children_.size()});
  }

  void close() {
    Collection done = open_.back();
    open_.pop_back();
    const std::span<const YamlNode> children = std::span(children_).subspan(done.first_child);
    if (done.node.is_map()) {
      collect_entries(done.node, children);
    } else {
      done.node.items = arena_.copy_of(children);
    }
    children_.resize(done.first_child);
    if (done.is_tagged) done.node = {.kind = Kind::invalid, .position = done.node.position};
    ++done.extent.depth;
    add(done.node, done.extent, done.anchor);
  }

  void collect_entries(YamlNode& map, std::span<const YamlNode> children) {
    auto* entries = arena_.allocate<YamlEntry>(children.size() / 2);
    std::size_t count = 0;
    absl::flat_hash_map<std::string_view, SourcePosition> seen;
    for (std::size_t i = 0; i + 1 < children.size(); i += 2) {
      const YamlNode& key = children[i];
      if (!is_usable_key(key, children[i + 1], i > 0 ? &children[i - 1] : nullptr)) {
        // What the map was meant to hold is unknown, so anything more said about it would be a guess.
        map.kind = Kind::invalid;
        return;
      }
      if (const auto [first, is_new] = seen.emplace(key.text, key.position); is_new) {
        new (entries + count++) YamlEntry{key, children[i + 1]};
      } else {
        diagnostics_.error(key.position, fmt::format("the key `{}` is repeated (first on line {}); keep one",
                                                     key.text, source_.line_of(first->second.offset)));
      }
    }
    map.entries = {entries, count};
  }

  bool is_usable_key(const YamlNode& key, const YamlNode& value, const YamlNode* previous_value) {
    const auto refuse = [&](const SourcePosition& position, std::string message) {
      diagnostics_.error(position, std::move(message));
      return false;
    };
    if (key.is_invalid()) return false;
    if (!key.is_scalar() || key.is_blank()) {
      return refuse(key.position,
                    fmt::format("a key must be text; if this is meant as a value, {}", kQuotingAdvice));
    }
    if (key.style != Style::plain) return true;
    if (key.text == "<<") {
      return refuse(key.position,
                    "YAML 1.2 has no merge key `<<`; write the keys out, or alias a whole value");
    }
    if (key.text.starts_with("\u00a0") || key.text.starts_with("\ufeff")) {
      return refuse(key.position,
                    "an invisible character (no-break space or BOM) starts this key; use plain spaces");
    }
    if (!value.is_blank() || byte_at(skip_yaml_space(text_, key.end)) == ':') return true;
    if (const std::size_t colon = key.text.find(':');
        colon != std::string_view::npos && key.text.find_first_of("'\" ") > colon) {
      return refuse(key.position_in_text(colon), std::string(kNoSpaceMessage));
    }
    if (key.in_flow && previous_value != nullptr && previous_value->style == Style::plain &&
        previous_value->is_scalar() && byte_at(previous_value->end) == ',') {
      return refuse(
          {&source_, previous_value->end},
          "inside { }, YAML ends a value at a comma, and what follows this one is not `key: value`; "
          "put the whole value in double quotes");
    }
    return refuse(key.position, key.in_flow
                                    ? "YAML reads { } as a map, and this is not `key: value`; write that, or "
                                      "put the whole value in double quotes"
                                    : "this is not `key: value`; add the `:`, or check the indentation");
  }

  void add(const YamlNode& node, const Extent& extent, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = {node, extent};
    if (open_.empty()) {
      if (!node.is_null()) documents_.push_back(node);
      return;
    }
    Extent& total = open_.back().extent;
    total = {total.nodes + extent.nodes, total.bytes + extent.bytes, std::max(total.depth, extent.depth)};
    children_.push_back(node);
  }

  const SourceText& source_;
  std::string_view text_;
  Arena& arena_;
  Diagnostics& diagnostics_;
  const YamlRewrite& rewrite_;
  std::vector<YamlNode> documents_;
  bool has_document_ = false;
  std::vector<Collection> open_;
  std::vector<YamlNode> children_;  ///< Of all the open collections.
  absl::flat_hash_map<YAML::anchor_t, Anchor> anchors_;
  Extent aliased_{.nodes = 0};
};

/// yaml-cpp queues every token of a bracketed value before its first event, so an absurd run of brackets must
/// be refused before it starts. Brackets in text count too, hence the wide margin.
void refuse_endless_brackets(const SourceText& source, Diagnostics& diagnostics) {
  constexpr std::size_t kMostOpenBrackets = 200'000;
  std::size_t open = 0;
  for (const char byte : source.text()) {
    if ((byte == ']' || byte == '}') && open > 0) --open;
    if ((byte == '[' || byte == '{') && ++open > kMostOpenBrackets) {
      diagnostics.file_error(
          source.name(), fmt::format("lists and maps nest deeper than the limit of {}", YamlFile::kMaxDepth));
      throw ParseAbandoned{};
    }
  }
}

}  // namespace

YamlFile::YamlFile(std::string name, std::string text)
    : source_(std::make_unique<const SourceText>(std::move(name), std::move(text))),
      documents_{{.kind = Kind::invalid, .position = {source_.get(), 0}}},
      empty_{.position = {source_.get(), 0}} {}

YamlFile YamlFile::load(const std::filesystem::path& path, Diagnostics& diagnostics,
                        const YamlRewrite& rewrite, const std::function<decltype(read_whole_file)>& read) {
  try {
    return parse(read(path, kMaxBytes), path.string(), diagnostics, rewrite);
  } catch (const UnreadableFile& error) {
    diagnostics.file_error(path.string(), fmt::format("cannot read the file: {}", error.what()));
    return YamlFile(path.string(), {});
  }
}

YamlFile YamlFile::parse(std::string text, std::string name, Diagnostics& diagnostics,
                         const YamlRewrite& rewrite) {
  std::optional<std::string> normal = normalize_text(std::move(text), name, diagnostics);
  if (!normal) return YamlFile(std::move(name), {});
  YamlFile file(std::move(name), std::move(*normal));
  const SourceText& source = *file.source_;
  try {
    refuse_endless_brackets(source, diagnostics);
    // yaml-cpp takes one BOM off unseen; with this one it cannot take another and so shift its offsets.
    std::istringstream input("\ufeff" + source.text() + '\n');
    YAML::Parser parser(input);
    TreeBuilder builder(source, file.arena_, diagnostics, rewrite);
    while (parser.HandleNextDocument(builder)) {
    }
    file.documents_ = builder.take_documents();
  } catch (const YAML::Exception& error) {
    const std::size_t last = source.text().find_last_not_of(" \n");
    const auto offset = static_cast<std::size_t>(error.mark.pos);
    report_yaml_syntax({&source, std::min(offset, last + 1)}, error.msg, diagnostics);
  } catch (const ParseAbandoned&) {
    return file;
  }
  return file;
}

}  // namespace weir
