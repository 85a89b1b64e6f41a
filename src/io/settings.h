#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "rules/yaml.h"

namespace weir {

struct KafkaSettings;

/// What the readers of one configuration file share.
struct SettingsContext {
  std::filesystem::path folder;  ///< Paths are relative to this.
  Diagnostics& diagnostics;
  /// The files that the settings read so far will write, as `Settings::output_path` gave them.
  std::vector<std::filesystem::path> outputs;
  bool has_idle_never = false;  ///< Whether any source read so far has that.
  std::shared_ptr<const KafkaSettings> kafka;
};

/// One map of a configuration file. As in YamlMap, a wrong value is reported and gives nothing.
class Settings : public YamlMap {
 public:
  Settings(const YamlNode& node, std::string_view what, SettingsContext& context,
           const std::vector<std::string_view>& keys);
  Settings(const Settings&) = delete;
  Settings& operator=(const Settings&) = delete;

  Diagnostics& diagnostics() const { return context_.diagnostics; }
  SettingsContext& context() const { return context_; }
  /// Reports an error at the value of a key that is there.
  void refuse(std::string_view key, std::string message) const;
  /// The index of the value among `choices`.
  std::optional<std::size_t> choice(std::string_view key, std::span<const std::string_view> choices) const;
  /// Whether the value is this word.
  bool is(std::string_view key, std::string_view word) const;
  /// A number of bytes, or a size such as 64KiB or 4GB.
  std::optional<std::uint64_t> bytes(std::string_view key, std::uint64_t least, std::uint64_t most) const;
  /// A duration above 0.
  std::optional<Duration> timeout(std::string_view key) const;
  /// A regular file that can be read.
  std::optional<std::filesystem::path> input_path(std::string_view key) const;
  /// A file to write, in a folder that exists, which no other setting writes.
  std::optional<std::filesystem::path> output_path(std::string_view key) const;

 private:
  SettingsContext& context_;
};

/// One `type` of source or sink.
template <typename Opener>
struct SettingsKind {
  std::string_view type;
  Opener (*read)(const YamlNode&, SettingsContext&) = nullptr;
};

/// Has the kind that the map's `type` names read the map.
template <typename Opener>
Opener read_kind(const YamlNode& node, std::string_view what, std::span<const SettingsKind<Opener>> kinds,
                 SettingsContext& context) {
  const YamlNode* type = node.find("type");
  if (type == nullptr) {
    if (node.is_map()) {
      context.diagnostics.error(node.position, std::string(what) + " needs a 'type'");
    } else {
      report_expected(node, what, "a map with a 'type'", context.diagnostics);
    }
    return {};
  }
  std::vector<std::string_view> types;
  for (const SettingsKind<Opener>& kind : kinds) {
    if (kind.type == type->text) return kind.read(node, context);
    types.push_back(kind.type);
  }
  read_choice(*type, "'type'", types, context.diagnostics);
  return {};
}

}  // namespace weir
