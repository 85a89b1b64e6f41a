#pragma once

#include <string>
#include <vector>

#include "dice.h"
#include "scenario.h"

// All generated facts draw on the same fields: k and j are keys, v and o.x numbers, s text, l a list of keys,
// f a flag, n the number of the input line and h how many inserts led to the fact.

namespace weir::oracle {

struct TypeSketch {
  std::string name;
  bool is_entity = false;
  std::vector<std::string> key;
  int stratum = -1;  ///< From 0 if it is derived.

  /// Small tables that a plan would copy to every worker.
  bool is_reference() const { return is_entity && (key.empty() || key.front() == "j"); }
};

/// What the rules of one set have in common. Sets differ in temper, so that each has much of something.
struct Setting {
  Dice dice;
  std::vector<TypeSketch> readable;  ///< Types that the input or some rule so far makes.
  std::vector<TypeSketch> writable;
  int loyalty = 0;  ///< In percent, as are the rest: joins that are on the rule's key.
  int filters = 0;
  int waits = 0;
  int writes = 0;
};

/// Writes one rule, a condition at a time. A copy goes on from the same conditions.
class RuleWriter {
 public:
  enum class Kind : std::uint8_t { event, state, definition };

  /// A definition derives `derived`.
  RuleWriter(Setting& setting, Kind kind, TypeSketch derived = {});

  void add_condition();
  /// A first condition that differs from others of its `family` only in a constant.
  void add_alike_trigger(const TypeSketch& type, int family);
  Part finish(const std::string& name);

 private:
  using Pool = std::vector<std::string>;

  TypeSketch choose_type(bool entity);
  bool has_entities() const;
  std::string fresh(const std::string& stem) { return stem + std::to_string(names_++); }
  std::string duration();
  std::string any_key();
  std::string number();
  std::string alpha_test();
  std::string odd_join();
  std::string residual_test();
  void add_where(Part& condition, const TypeSketch& type);
  Part boundary(const TypeSketch& type);
  void add_scope(Part& condition, const std::string& verb, const TypeSketch& type);
  void bind_fact(Part& condition, const TypeSketch& type);
  void add_aggregate(Part& condition, const TypeSketch& type, bool grouped);
  void add_facts(const std::string& verb, const TypeSketch& type);
  void add_trigger();
  void add_values();

  Part emit();
  void set_nested(Part& set);
  Part fields_of(const TypeSketch& type);
  Part write();
  Part actions();

  Setting* setting_;
  Dice* dice_;
  Kind kind_;
  TypeSketch derived_;
  std::string home_ = "k";  ///< The field that the rule joins on.
  std::string other_ = "j";
  Part when_ = Part::list();
  int names_ = 0;
  bool has_trigger_ = false;
  bool has_wait_ = false;
  std::string trigger_;  ///< Its binding, if it is a `match`.
  /// Expressions over the bindings so far, by what they are good for.
  Pool keys_, others_, numbers_, texts_, lists_, facts_, shown_;
  std::vector<std::pair<std::string, TypeSketch>> entities_;
};

}  // namespace weir::oracle
