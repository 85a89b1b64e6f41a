#include "sigma/modifiers.h"

#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "sigma/fault.h"

namespace weir {
namespace {

/// A key has at most one modifier of each family.
enum class Family : std::uint8_t {
  all,
  neq,
  expand,
  anchor,
  cased,
  windash,
  unit,
  base64,
  kind,
  caseless,
  multiline,
  dotall,
  bound,
  date_part
};

const std::map<std::string_view, Family> kFamilies{
    {"all", Family::all},           {"neq", Family::neq},
    {"expand", Family::expand},     {"contains", Family::anchor},
    {"startswith", Family::anchor}, {"endswith", Family::anchor},
    {"cased", Family::cased},       {"windash", Family::windash},
    {"utf16le", Family::unit},      {"wide", Family::unit},
    {"utf16be", Family::unit},      {"utf16", Family::unit},
    {"base64", Family::base64},     {"base64offset", Family::base64},
    {"re", Family::kind},           {"cidr", Family::kind},
    {"exists", Family::kind},       {"fieldref", Family::kind},
    {"i", Family::caseless},        {"ignorecase", Family::caseless},
    {"m", Family::multiline},       {"multiline", Family::multiline},
    {"s", Family::dotall},          {"dotall", Family::dotall},
    {"lt", Family::bound},          {"lte", Family::bound},
    {"gt", Family::bound},          {"gte", Family::bound},
    {"minute", Family::date_part},  {"hour", Family::date_part},
    {"day", Family::date_part},     {"week", Family::date_part},
    {"month", Family::date_part},   {"year", Family::date_part}};

bool family_suits(Family family, SigmaKey::Kind kind) {
  using enum SigmaKey::Kind;
  switch (family) {
    case Family::all:
    case Family::neq:
    case Family::kind:
      return true;
    case Family::expand:
      return kind != existence && kind != field;
    case Family::anchor:
    case Family::cased:
      return kind == text || kind == regex || kind == field;
    case Family::windash:
    case Family::unit:
    case Family::base64:
      return kind == text;
    case Family::bound:
    case Family::date_part:
      return kind == number;
    default:
      return kind == regex;
  }
}

class ModifierSet {
 public:
  explicit ModifierSet(const YamlNode& key) : key_(key) {
    const std::vector<std::string> words = absl::StrSplit(std::string(key.text), '|');
    for (const std::string& word : std::span(words).subspan(1)) add(word);
  }

  bool has(Family family) const { return given_.contains(family); }
  /// Empty if it was not given.
  std::string_view operator[](Family family) const { return has(family) ? given_.at(family) : ""; }

  SigmaKey::Kind kind() const {
    using enum SigmaKey::Kind;
    const std::string_view word = (*this)[Family::kind];
    if (word.empty()) return has(Family::bound) || has(Family::date_part) ? number : text;
    if (word == "re") return regex;
    if (word == "cidr") return network;
    return word == "exists" ? existence : field;
  }

  void check_combination() const {
    for (const auto& [family, word] : given_) {
      if (family_suits(family, kind())) continue;
      for (const Family other : {Family::kind, Family::bound, Family::date_part}) {
        if (has(other)) refuse(word, given_.at(other));
      }
      throw SigmaFault(key_.position, fmt::format("the modifier `{}` needs `re`", word));
    }
  }

 private:
  void add(const std::string& word) {
    const auto known = kFamilies.find(word);
    if (known == kFamilies.end()) {
      throw SigmaFault(key_.position, fmt::format("unknown modifier `{}`{}", word,
                                                  suggestion(word, std::views::keys(kFamilies))));
    }
    const auto [entry, is_new] = given_.emplace(known->second, known->first);
    if (!is_new) refuse(word, entry->second);
    // Encodings are applied in one order, so no other may be written.
    for (const Family later : {Family::unit, Family::base64}) {
      if (known->second >= Family::windash && known->second < later && has(later))
        throw SigmaFault(key_.position, fmt::format("`{}` must come before `{}`", word, given_.at(later)));
    }
  }

  [[noreturn]] void refuse(std::string_view word, std::string_view other) const {
    throw SigmaFault(key_.position, fmt::format("the modifier `{}` does not go with `{}`", word, other));
  }

  const YamlNode& key_;
  std::map<Family, std::string_view> given_;
};

SigmaKey::Unit code_unit(std::string_view word) {
  using enum SigmaKey::Unit;
  if (word.empty()) return utf8;
  if (word == "utf16") return utf16;
  return word == "utf16be" ? utf16be : utf16le;
}

}  // namespace

std::optional<Op> sigma_bound(std::string_view word) {
  if (word == "lt") return Op::less;
  if (word == "lte") return Op::less_equal;
  if (word == "gt") return Op::greater;
  return word == "gte" ? std::optional(Op::greater_equal) : std::nullopt;
}

SigmaKey read_sigma_key(const YamlNode& key) {
  const ModifierSet given(key);
  given.check_combination();
  const std::string_view anchor = given[Family::anchor];
  SigmaKey read{.field = std::string(key.text.substr(0, key.text.find('|'))),
                .kind = given.kind(),
                .open_start = anchor == "contains" || anchor == "endswith",
                .open_end = anchor == "contains" || anchor == "startswith",
                .all = given.has(Family::all),
                .negated = given.has(Family::neq),
                .cased = given.has(Family::cased),
                .windash = given.has(Family::windash),
                .expand = given.has(Family::expand),
                .unit = code_unit(given[Family::unit]),
                .date_part = std::string(given[Family::date_part]),
                .bound = sigma_bound(given[Family::bound])};
  if (given.has(Family::base64))
    read.base64 = given[Family::base64] == "base64" ? SigmaKey::Base64::whole : SigmaKey::Base64::any_offset;
  if (given.has(Family::caseless)) read.regex_flags += 'i';
  if (given.has(Family::multiline)) read.regex_flags += 'm';
  if (given.has(Family::dotall)) read.regex_flags += 's';
  if (read.field.empty() && read.kind == SigmaKey::Kind::existence)
    throw SigmaFault(key.position, "`exists` needs a field");
  if (read.field.empty() && anchor.empty()) read.open_start = read.open_end = true;
  return read;
}

}  // namespace weir
