#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "weir/time.h"

namespace weir::oracle {

/// A piece of a rule file or of an input object, in a form from which any part can be left out.
struct Part {
  enum class Kind : std::uint8_t { scalar, list, map, conjunction };

  static Part list(std::vector<Part> items = {}) { return {Kind::list, {}, std::move(items)}; }
  static Part map() { return {Kind::map}; }
  /// `text` is written as it is.
  static Part plain(std::string text) { return {Kind::scalar, std::move(text)}; }
  static Part quoted(const std::string& text) { return plain('"' + text + '"'); }
  /// Expressions joined by `&&`.
  static Part all_of(const std::vector<std::string>& tests);

  Part& set(std::string name, Part value);
  Part& set(std::string name, std::string plain_value) {
    return set(std::move(name), plain(std::move(plain_value)));
  }

  Kind kind = Kind::scalar;
  std::string text;
  std::vector<Part> items;
  std::string key;  ///< Its name in the map that holds it.
};

/// One line of YAML.
std::string to_yaml(const Part& part);

struct Scenario {
  Part file = Part::map();
  Part input = Part::list();
  Duration advance = 0;

  std::string rule_file() const;
  std::vector<std::string> lines() const;
  /// The rule file with a test, for `weir test`.
  std::string with_test(const std::string& name, const std::vector<std::string>& records) const;
};

/// Leaves out one part after another for as long as the scenario `still_fails`.
Scenario shrink(Scenario scenario, const std::function<bool(const Scenario&)>& still_fails);

/// The same for the same seed.
Scenario generate(std::uint64_t seed);

}  // namespace weir::oracle
