#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "rules/yaml.h"

namespace weir {

/// JSON whose strings may hold fields of a record, as {{data.user}}. Values are filled in as values, so
/// none can change the structure or be read as a template itself.
class BodyTemplate {
 public:
  enum class Escape : std::uint8_t { none, slack };

  BodyTemplate(const YamlNode& node, Escape escape, Diagnostics& diagnostics);

  void write(const Value& record, Arena& arena, std::string& out) const;

 private:
  /// Fixed JSON, and then a field.
  struct Piece {
    std::string json;
    std::string path;
    bool is_in_text = false;
  };

  void add(const YamlNode& node, Diagnostics& diagnostics);
  void add_text(const YamlNode& node, Diagnostics& diagnostics);

  Escape escape_;
  std::vector<Piece> pieces_;
  std::string end_;
};

}  // namespace weir
