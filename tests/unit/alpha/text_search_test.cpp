#include <absl/strings/ascii.h>
#include <gtest/gtest.h>
#include <re2/re2.h>

#include <algorithm>

#include "core/byte_mask.h"
#include "core/unicode.h"
#include "expr/network_set.h"
#include "expr/pattern.h"
#include "rete/alpha_substrings.h"
#include "samples.h"

namespace weir {
namespace {

using TextSearch = WithEachVectorWidth;
INSTANTIATE_TEST_SUITE_P(Widths, TextSearch,
                         testing::Values(Vectors::portable, Vectors::avx2, Vectors::avx512));

/// Mostly a piece of the text, and sometimes one that is nearly so.
std::string random_part(Chooser& choose, const std::string& text, std::size_t size) {
  std::string part =
      (text.substr(choose.below(text.size() + 1), size) + random_text(choose, size, size)).substr(0, size);
  if (size > 0 && choose.one_in(2)) {
    char& byte = part[choose.below(size)];
    byte = static_cast<char>(byte ^ (choose.one_in(4) ? 0x80 : 0x20));
  }
  return part;
}

TEST_P(TextSearch, FindsJustTheLiteralsThatOccur) {
  Chooser choose(1);
  for (int round = 0; round < 600; ++round) {
    const std::string text = random_text(choose, 0, choose.one_in(2) ? 10 : 300);
    const std::size_t shortest = 1 + choose.below(choose.one_in(4) ? 40 : 12);
    std::vector<SearchLiteral> literals(1 + choose.below(choose.one_in(3) ? 400 : 20));
    for (SearchLiteral& literal : literals) {
      literal.text = random_part(choose, text, shortest + choose.below(6));
      literal.caseless = choose.one_in(8) &&
                         std::ranges::none_of(literal.text, [](char byte) { return (byte & 0x80) != 0; });
    }
    MarkSet found(literals.size());
    SubstringFinder(literals).find(text, found);
    for (std::uint32_t i = 0; i < literals.size(); ++i) {
      const auto plain = [&](const std::string& one) {
        return literals[i].caseless ? absl::AsciiStrToLower(one) : one;
      };
      ASSERT_EQ(found.has(i), plain(text).contains(plain(literals[i].text)))
          << literals[i].text << " in " << text;
    }
  }
}

TEST_P(TextSearch, FindsTheFirstPlaceOfAPart) {
  Chooser choose(1);
  for (int round = 0; round < 5000; ++round) {
    const std::string text = random_text(choose, 0, 120);
    const std::string part = random_part(choose, text, choose.below(choose.one_in(4) ? 40 : 8));
    ASSERT_EQ(find_text(text, part), text.find(part)) << part << " in " << text;
  }
}

TEST_P(TextSearch, FoldsCaseAsForEachCharacterAlone) {
  const std::vector<std::pair<std::string, std::string>> folds{
      {"A", "a"},   {"Z", "z"},       {"@[`{", "@[`{"}, {"C:\\Windows\\", "c:\\windows\\"},
      {"Á", "á"},   {"ς", "σ"},       {"®", "®"},       {"Ж", "ж"},
      {"😀", "😀"}, {"\xC1", "\xC1"}, {"\u212A", "k"},  {"Ⱥ", "ⱥ"}};
  Chooser choose(1);
  for (int round = 0; round < 3000; ++round) {
    std::string text;
    std::string expected;
    const std::size_t kinds = 1 + choose.below(folds.size());
    for (std::size_t count = choose.below(60); count > 0; --count) {
      const auto& [written, folded] = folds[choose.below(choose.one_in(5) ? kinds : 4)];
      text += written;
      expected += folded;
    }
    Arena arena;
    ASSERT_EQ(fold_case(text, arena), expected);
  }
}

TEST(MarkSet, StaysEmptyWhenItsRoundsComeAround) {
  MarkSet marks(2);
  marks.add(1);
  for (int round = 0; round < 70'000; ++round) {
    marks.clear();
    ASSERT_FALSE(marks.has(0) || marks.has(1));
  }
}

TEST(Regex, AgreesWithRe2OnItsFirstTriesAndLater) {
  Chooser choose(1);
  for (int round = 0; round < 500; ++round) {
    const std::string pattern = random_regex(choose, 2);
    const RE2 plain(pattern);
    const Regex regex(compile_regex(pattern));
    for (int attempt = 0; attempt < 30; ++attempt) {
      const std::string text = random_text(choose, 0, choose.one_in(20) ? 600 : 6);
      ASSERT_EQ(regex.is_in(text), RE2::PartialMatch(text, plain)) << pattern << " on " << text;
    }
  }
}

TEST(NetworkSet, AgreesWithTryingEachNetwork) {
  Chooser choose(1);
  const auto address = [&] {
    if (choose.one_in(10)) return choose.pick({"::1", "::fffe:ffff:ffff", "::1:0:0:0", "2001:db8::1"});
    return choose.several(
        4, 4, ".", [&] { return choose.pick({"0", "0", "1", "63", "64", "127", "128", "255", "255"}); });
  };
  for (int round = 0; round < 100; ++round) {
    std::vector<std::string> networks(choose.below(choose.one_in(2) ? 4 : 200));
    std::vector<Value> values;
    for (std::string& network : networks) {
      network = address() + "/" + std::to_string(choose.one_in(100) ? choose.below(8) : 8 + choose.below(25));
      values.push_back(Value::of_text(network));
    }
    const NetworkSet set(Value::of_list(values));
    for (int attempt = 0; attempt < 50; ++attempt) {
      const std::string text = address();
      const auto holds = [&](const std::string& network) { return network_contains(network, text) == true; };
      ASSERT_EQ(set.matches(text), std::ranges::any_of(networks, holds)) << text << " in round " << round;
    }
  }
}

TEST_P(TextSearch, FindsRequiredLiteralsInEveryTextThatMatches) {
  std::size_t checked = 0;
  Chooser choose(1);
  for (int round = 0; round < 2000; ++round) {
    const std::string pattern = random_regex(choose, 2);
    const RE2 regex(pattern, RE2::Quiet);
    ASSERT_TRUE(regex.ok()) << pattern;
    for (const LiteralChoice& choice : required_literals(pattern)) {
      const SubstringFinder finder(choice);
      for (int attempt = 0; attempt < 30; ++attempt) {
        const std::string text = choose.several(
            1, 4, "", [&] { return random_text(choose, 0, 4) + choose.pick({"", "", "B", "É", "ſſ", "S"}); });
        if (!RE2::PartialMatch(text, regex)) continue;
        MarkSet found(choice.size());
        finder.find(text, found);
        ASSERT_FALSE(found.marked().empty()) << pattern << " on " << text;
        ++checked;
      }
    }
  }
  EXPECT_GT(checked, 2000U);
}

}  // namespace
}  // namespace weir
