#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sigma/fault.h"
#include "sigma/mapping.h"

namespace weir {

/// What a Sigma document says about itself.
struct SigmaDocument {
  enum class Kind : std::uint8_t { detection, correlation, filter };

  Kind kind = Kind::detection;
  YamlNode node;
  YamlNode body;  ///< The value of `detection`, `correlation` or `filter`.
  SourcePosition position;
  std::string title;
  std::string id;
  std::string name;
  SigmaLogSource source;
  bool has_own_taxonomy = false;
  OwnedValue labels;  ///< A map.

  /// Throws SigmaFault.
  static SigmaDocument read(const YamlNode& node);
};

/// The fault, with the document's title.
std::string describe_sigma_fault(const YamlNode& document, const SigmaFault& fault);
/// Whether its status is deprecated or unsupported, however wrong the rest may be.
bool is_retired_sigma_rule(const YamlNode& document);

}  // namespace weir
