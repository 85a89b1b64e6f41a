#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/value.h"
#include "rules/diagnostics.h"
#include "rules/text_file.h"

// YAML as a tree with source positions, typed by the 1.2 core schema. Nothing here stops at an error: each
// reader reports it and gives nothing, so that the caller carries on and the user sees them all.
//
//   Diagnostics diagnostics;
//   const YamlFile file = YamlFile::load(path, diagnostics);
//   const YamlMap top(file.root(), "the configuration", {"workers", "rules"}, diagnostics);
//   const std::int64_t workers = top.integer("workers", 1, 256).value_or(1);
//   for (const YamlNode& item : top.list("rules")) use(read_text(item, "a path", diagnostics));
//   diagnostics.throw_if_errors();

namespace weir {

struct YamlEntry;

/// Cheap to copy. It points into its YamlFile.
struct YamlNode {
  /// `invalid` stands for what has been reported already; readers pass over it in silence.
  enum class Kind : std::uint8_t { null, boolean, integer, real, text, list, map, invalid };
  enum class Style : std::uint8_t { plain, single_quoted, double_quoted, block };

  Kind kind = Kind::null;
  Style style = Style::plain;
  bool in_flow = false;  ///< Written inside [ ] or { }.
  SourcePosition position;
  std::size_t end = 0;                 ///< The offset after a plain or quoted scalar.
  std::string_view text;               ///< The spelling of any scalar, without its quotes and escapes.
  std::span<const YamlNode> items;     ///< Of a list.
  std::span<const YamlEntry> entries;  ///< Of a map, in file order. Keys are scalars, and unique.

  /// Nothing at all was written, not even `null`.
  bool is_blank() const { return is_null() && text.empty(); }
  bool is_null() const { return kind == Kind::null; }
  bool is_true() const { return kind == Kind::boolean && (text.front() == 't' || text.front() == 'T'); }
  bool is_scalar() const { return kind <= Kind::text; }
  bool is_list() const { return kind == Kind::list; }
  bool is_map() const { return kind == Kind::map; }
  bool is_invalid() const { return kind == Kind::invalid; }
  /// The value of a key, or null. Linear in the size of the map.
  const YamlNode* find(std::string_view key) const;
  /// Where the byte `offset` of `text` was written.
  SourcePosition position_in_text(std::size_t offset) const;
};

struct YamlEntry {
  YamlNode key;
  YamlNode value;
};

/// Replaces the text of each scalar that is not a key, before it is typed: for `${NAME}` in a configuration.
using YamlRewrite = std::function<std::string(std::string_view text, const SourcePosition& position)>;

/// One parsed file. Moving it keeps its nodes and positions valid.
class YamlFile {
 public:
  static constexpr std::size_t kMaxBytes = std::size_t{32} << 20;
  static constexpr std::size_t kMaxDepth = 128;
  /// What aliases may add to a file: nodes, and bytes of text.
  static constexpr std::size_t kMaxAliasNodes = 1'000'000;
  static constexpr std::size_t kMaxAliasBytes = std::size_t{16} << 20;

  /// A file that cannot be read or parsed is reported, and has one invalid document.
  static YamlFile load(const std::filesystem::path& path, Diagnostics& diagnostics,
                       const YamlRewrite& rewrite = {},
                       const std::function<decltype(read_whole_file)>& read = read_whole_file);
  static YamlFile parse(std::string text, std::string name, Diagnostics& diagnostics,
                        const YamlRewrite& rewrite = {});

  /// Those that are not empty. A caller that takes only one must report the second.
  std::span<const YamlNode> documents() const { return documents_; }
  /// The first document; null if there is none.
  const YamlNode& root() const { return documents_.empty() ? empty_ : documents_.front(); }

 private:
  explicit YamlFile(std::string name, std::string text);

  std::unique_ptr<const SourceText> source_;
  Arena arena_;
  std::vector<YamlNode> documents_;
  YamlNode empty_;
};

// In these, `what` is the subject of the message, such as "`ttl`" or "a sink name". No message repeats a
// value, which may be a secret.

/// Any scalar but null, as it is spelled.
std::optional<std::string> read_text(const YamlNode& node, std::string_view what, Diagnostics& diagnostics);
std::optional<bool> read_bool(const YamlNode& node, std::string_view what, Diagnostics& diagnostics);
std::optional<std::int64_t> read_integer(const YamlNode& node, std::string_view what, std::int64_t least,
                                         std::int64_t most, Diagnostics& diagnostics);
/// 250ms, 30s, 1h30m, or 0. Never negative.
std::optional<Duration> read_duration(const YamlNode& node, std::string_view what, Diagnostics& diagnostics);
/// The index of the node's text among `choices`.
std::optional<std::size_t> read_choice(const YamlNode& node, std::string_view what,
                                       std::span<const std::string_view> choices, Diagnostics& diagnostics);
/// The entries of a map whose keys the user chooses. Null has none.
std::span<const YamlEntry> read_entries(const YamlNode& node, std::string_view what,
                                        Diagnostics& diagnostics);
/// The items of a list; none for null; or else the node itself.
std::span<const YamlNode> list_or_single(const YamlNode& node);
/// Any node as a value in `arena`. An integer beyond 64 bits becomes its text; .inf and .nan are errors.
Value read_value(const YamlNode& node, Arena& arena, Diagnostics& diagnostics);
/// Reports "WHAT must be EXPECTED, not a list" (or whatever the node is), unless the node is invalid.
void report_expected(const YamlNode& node, std::string_view what, std::string_view expected,
                     Diagnostics& diagnostics);

/// A map with known keys. Any other key is reported, with the nearest known one. Null is an empty map.
class YamlMap {
 public:
  /// `what` is a noun such as "a rule". It, the node and `diagnostics` must outlive this.
  YamlMap(const YamlNode& node, std::string_view what, std::span<const std::string_view> keys,
          Diagnostics& diagnostics);
  YamlMap(const YamlNode& node, std::string_view what, std::initializer_list<std::string_view> keys,
          Diagnostics& diagnostics)
      : YamlMap(node, what, std::span(keys.begin(), keys.size()), diagnostics) {}

  const YamlNode& node() const { return *node_; }
  /// Whether it is a map with only known keys.
  bool is_sound() const { return sound_; }
  const YamlNode* find(std::string_view key) const { return node_->find(key); }
  /// As `find`, and reports a missing key, unless an unknown one may be its misspelling.
  const YamlNode* require(std::string_view key) const;
  /// Of the key itself, or of the map if the key is absent.
  SourcePosition position_of(std::string_view key) const;

  // Each gives nothing if the key is absent, or if its value is wrong, which is reported.
  std::optional<std::string> text(std::string_view key) const;
  std::optional<bool> boolean(std::string_view key) const;
  std::optional<std::int64_t> integer(std::string_view key, std::int64_t least, std::int64_t most) const;
  std::optional<Duration> duration(std::string_view key) const;
  std::span<const YamlEntry> entries(std::string_view key) const;
  /// As `list_or_single`.
  std::span<const YamlNode> list(std::string_view key) const;

 private:
  const YamlNode* node_;
  std::string_view what_;
  Diagnostics* diagnostics_;
  bool sound_ = true;
};

}  // namespace weir
