#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "weir/rules.h"

namespace weir {

/// A compiled network in words.
struct Explanation {
  struct Node {
    std::string id;
    std::string kind;  ///< type, alpha, memory, terminal, or a condition's keyword.
    std::string label;
    std::string index;                ///< How facts or matches are found there.
    std::string retention;            ///< What it keeps, and for how long.
    std::string placement;            ///< Which workers get its facts.
    std::vector<std::string> scans;   ///< Work that grows with what is stored, or with the number of rules.
    std::vector<std::size_t> inputs;  ///< Indexes into `nodes`.
    std::vector<std::string> rules;
  };

  struct Rule {
    std::string name;
    std::string position;
    std::string kind;
    std::uint32_t stage = 0;
    bool split = false;
    std::string workers;             ///< How it is divided, or why it is not.
    std::vector<std::size_t> nodes;  ///< Its beta nodes in order.
  };

  std::vector<Node> nodes;
  std::vector<Rule> rules;
};

Explanation explain(const Rules& rules);

}  // namespace weir
