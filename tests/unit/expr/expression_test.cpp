#include <gtest/gtest.h>

#include <set>

#include "core/json.h"
#include "expr/evaluator.h"
#include "expr/expression_limits.h"
#include "expr/parser.h"
#include "expr/resolve.h"
#include "expr/value_set.h"

namespace weir {
namespace {

constexpr std::string_view kFact =
    R"({"n":7,"r":2.5,"q":"7","zero":0,"s":"Hello, Wörld","yes":true,"nil":null,
  "big":18446744073709551615,"l":[1,2,3],"tags":["a","bc",null],"m":{"k":1,"odd key":2,"80":"web"},"key":"k",
  "a.b":{"c":4},"@t":"2024-03-31T01:30:00Z","ip":"10.1.2.3","net":"10.0.0.0/8","host":"A.Evil.example.",
  "items":[{"p":5,"t":[1]},{"p":9,"t":[2,3]}],"bad":"(","zone":"Asia/Tokyo","re":"^H.*d$"})";

std::string repeat(std::string_view text, std::size_t times) {
  std::string repeated;
  for (std::size_t i = 0; i < times; ++i) repeated += text;
  return repeated;
}

class Expression : public testing::Test {
 protected:
  ExprPtr load(const ExprPtr& parsed) {
    return resolve(parsed, [&](const NameUse& use) {
      if (use.name == "vars") return select_path(vars_, use.path);
      if (use.name == "this") return make_reference({.field = {use.path}});
      return make_reference({.field = {use.path.empty() ? use.name : use.name + "." + use.path}});
    });
  }
  ExprPtr load(std::string_view text) { return load(parse_expression(text)); }

  /// The result as JSON, and a `!` for each error.
  std::string run(const ExprPtr& expr) {
    std::vector<Value> fields;
    const Evaluator evaluator(expr, [&](const Reference& reference) {
      fields.push_back(reference.part == Reference::Part::time ? Value::of_time(40 * kSecond)
                                                               : lookup(fact_, reference.field.path, arena_));
      return Location{Location::In::fact, static_cast<std::uint32_t>(fields.size() - 1)};
    });
    Context context{.fact = fields.data(), .now = 100 * kSecond, .arena = &arena_};
    std::string result;
    write_json(evaluator(context), result);
    const std::string errors(context.errors, '!');
    EXPECT_EQ(evaluator.holds(context), result == "true");
    return result + errors;
  }

  using Table = std::initializer_list<std::pair<std::string_view, std::string_view>>;
  void expect_results(Table table) {
    for (const auto& [text, expected] : table) EXPECT_EQ(outcome(text), expected) << text;
  }
  void expect_all(std::string_view expected, std::initializer_list<std::string_view> texts) {
    for (const std::string_view text : texts) EXPECT_EQ(outcome(text), expected) << text;
  }

  /// For a load error, its offset and message.
  std::string outcome(std::string_view text) {
    try {
      return run(load(text));
    } catch (const ExprError& error) {
      return "at " + std::to_string(error.offset()) + ": " + error.what();
    }
  }

  Arena arena_;
  Value fact_ = Value::of_json(kFact);
  ExprPtr vars_ = make_constant(
      *parse_json(R"({"none":0,"ports":{"80":"web","7":"echo"},"list":[1,"x"],"f":"n"})", arena_));
};

TEST_F(Expression, ReadsLiteralsAndPaths) {
  expect_results(
      {{R"('\d+\')", R"("\\d+\\")"},
       {R"("a\n\u00e9\x41\101\"")", R"("a\néAA\"")"},
       {R"(r"\d")", R"("\\d")"},
       {"'''it's'''", R"("it's")"},
       {"[0x1F, 5u, .5, 1e3, 1e-2, -9223372036854775808,]", "[31,5,0.5,1000,0.01,-9223372036854775808]"},
       {"18446744073709551616", R"("18446744073709551616")"},
       {"[1h30m, 250ms, 1.5s]", "[5400,0.25,1.5]"},
       {"1 + // one\n 2", "3"},
       {"{'a': n, 1: 2, 'a': 3}", R"({"1":2,"a":3})"},
       {"@t", R"("2024-03-31T01:30:00Z")"},
       {"a.b.c", "4"},
       {"m['odd key']", "2"},
       {"this['a.b'].c", "4"},
       {"m[key]", "1"},
       {"m[80]", R"("web")"},
       {"items[1].t[-1]", "3"},
       {"vars.ports[n]", R"("echo")"},
       {"this[vars.f]", "7"},
       {"this[key]", "null"},
       {"this[lower(key) == 'k' ? 'n' : 'r']", "7"},
       {"l[q - 6]", "2"}});
  expect_all("null", {"missing.x", "l[3]", "l[-4]", "n.x", "missing[0]", "l[missing]", "vars.ports[s]",
                      "vars.list.x", "m.in"});
  expect_all("null!", {"l[r]", "n[0]", "{l: 1}"});
}

TEST_F(Expression, BindsOperatorsInOrder) {
  expect_results({{"1 + 2 * n - 3 - 1", "11"},
                  {"-n % 4", "-3"},
                  {"n > 9 ? 1 : n > 5 ? 2 : 3", "2"},
                  {"s ? 1 : 2", "2"}});
  expect_all("true", {"not n == 8", "yes or yes and missing", "not missing && yes", "n not in [1]", "!s",
                      "!missing", "yes || 1 / zero"});
  expect_all("false", {"!n == 8", "not yes and missing", "n && yes", "missing && 1 / zero"});
}

TEST_F(Expression, HasOneEquality) {
  expect_all("true", {"n == 7.0",
                      "q == 7",
                      "n == '7'",
                      "n == q",
                      "n != '007'",
                      "q != '7.0'",
                      "big == '18446744073709551615'",
                      "missing == null",
                      "nil == null",
                      "missing != 5",
                      "n != null",
                      "l == 2",
                      "2 == l",
                      "l == [1, '2', 3.0]",
                      "[1, 2] == 1",
                      "tags != null",
                      "m == {'80': 'web', 'odd key': 2, 'k': '1'}",
                      "this == this",
                      "q in [7]",
                      "l in [3, 4]",
                      "missing in [null]",
                      "'a' in tags",
                      "key in m",
                      "80 in m",
                      "'n' in this",
                      "n in vars.ports",
                      "null == null"});
  expect_all("false",
             {"missing == nil", "missing != n", "l != 2", "l == l[0]", "nil in tags", "tags in [null]",
              "n in missing", "missing in [1]", "yes == 1", "big == -1", "l in [l[0]]", "time(this) == 40"});
  expect_all("null!", {"n in s"});
}

TEST_F(Expression, Orders) {
  expect_all("true",
             {"n > 6.5", "n <= 7", "n >= q", "q < '10'", "s < 'a'", "'é' > s", "big > 9223372036854775807",
              "big < 18446744073709551615.0", "9007199254740993 > 9007199254740992.0", "now() > time(this)",
              "now() - time(this) >= 1m", "q < 'a'"});
  expect_all("false", {"missing < 1", "missing >= missing", "n < 7", "r > 2.5"});
  expect_all("null!", {"s > 1", "l > 1", "yes > false", "now() > 5"});
}

TEST_F(Expression, Calculates) {
  expect_results({{"n / 2", "3.5"},
                  {"q + q", "14"},
                  {"r * 2", "5"},
                  {"r - n", "-4.5"},
                  {"9223372036854775807 + n", "9223372036854775814"},
                  {"big - big", "0"},
                  {"big % 10", "5"},
                  {"-9223372036854775808 % (zero - 1)", "0"},
                  {"n % 2.0", "1"},
                  {"l + [n]", "[1,2,3,7]"},
                  {"now() + 1m", R"("1970-01-01T00:02:40Z")"},
                  {"1m + now() - 2m", R"("1970-01-01T00:00:40Z")"},
                  {"n * 1m", "420"},
                  {"1m * r", "150"},
                  {"7m / n", "60"},
                  {"(now() - time(this)) / 30s", "2"},
                  {"-1s * n", "-7"},
                  {"missing + 1", "null"},
                  {"-missing", "null"},
                  {"vars.none > 0 ? 1 / vars.none : n", "7"}});
  expect_all("null!",
             {"n / zero", "n % zero", "r % 2", "big + 1", "big * big", "-big", "r * 1e308", "s + 1", "s + s",
              "now() + 1", "now() + now()", "1s / zero", "big * 1s", "1 + n / zero * 2", "l + 1"});
}

TEST_F(Expression, HasGeneralFunctions) {
  expect_results(
      {{"[size(s), l.size(), size(m), size(this) > 9]", "[12,3,3,true]"},
       {"[has(n), has(nil), has(m.x)]", "[true,false,false]"},
       {"coalesce(missing, n, 1 / zero)", "7"},
       {"[int(-r), int(q), int(yes), int(now()), double('1e2'), double(1500ms)]", "[-2,7,1,100,100,1.5]"},
       {"[string(n), string(r), string(l), string(now())]",
        R"(["7","2.5","[1,2,3]","1970-01-01T00:01:40Z"])"},
       {"[abs(-n), abs(-r), abs(-1s), abs(-9223372036854775808)]", "[7,2.5,1,9223372036854775808]"},
       {"[round(r), round(-r), floor(-r), ceil(r), round(1.005, 2), round(r / 3, 3), floor(1e30)]",
        "[3,-3,-3,3,1.01,0.833,1e+30]"},
       {"[min(l), max(r, q, missing), min(tags), max(1s, 1m), min(n), min([])]", R"([1,7,"a",60,7,null])"},
       {"[sum(l), sum(q, r, nil), sum([]), sum(1e100, r, -1e100)]", "[6,9.5,0,2.5]"}});
  expect_all("null", {"size(missing)", "int(nil)", "string(nil)", "sum(missing)", "max(missing)",
                      "round(missing)", "coalesce(nil, missing)"});
  expect_all("null!", {"size(n)", "int(s)", "int(r * 1e30)", "abs(s)", "min(n, s)", "max(yes)", "sum(tags)",
                       "sum(big, 1)", "round(r, -1)"});
}

TEST_F(Expression, ChangesText) {
  expect_results(
      {{"[lower(s), upper(s)]", R"(["hello, wörld","HELLO, WÖRLD"])"},
       {"lower('@AZ[`az{ and MORE')", R"("@az[`az{ and more")"},
       {"upper('@AZ[`az{')", R"("@AZ[`AZ{")"},
       {"lower('ȺȺȺȺȺȺȺȺ')", R"("ⱥⱥⱥⱥⱥⱥⱥⱥ")"},
       {R"(trim("\t a é\u00a0\n"))", R"("a é")"},
       {"split(s, 'l')", R"(["He","","o, Wör","d"])"},
       {"[split('', ','), split('aé', '')]", R"([[""],["a","é"]])"},
       {"[s.substring(7), s.substring(8, 9), s.substring(-3), s.substring(5, 2), s.substring(-99, 1), "
        "s.substring(big)]",
        R"(["Wörld","ö","rld","","H",""])"},
       {"[replace(s, 'l', '<>'), replace(q, '', 'x'), replace('aaa', 'aa', '')]",
        R"(["He<><>o, Wör<>d","7","a"])"},
       {"concat(s, ' ', n, yes)", R"("Hello, Wörld 7true")"},
       {"[extract(s, ', (.+)d'), extract(s, 'l+'), extract(s, re)]", R"(["Wörl","ll","Hello, Wörld"])"}});
  expect_all("null", {"lower(missing)", "concat(s, missing)", "extract(s, 'x')", "extract(s, '(x)?H')",
                      "split(s, nil)", "extract(s, nil)"});
  expect_all("null!", {"lower(n)", "split(s, 1)", "substring(s, r)", "extract(n, 'x')", "extract(s, bad)"});
}

TEST_F(Expression, TestsText) {
  expect_all("true", {"s.contains('Wö')", "s.contains('')", "s.startsWith(['x', 'He', 'Hex'])",
                      "s.endsWith(['ld', 'xld', 'a'])", "tags.endsWith('c')", "s.matches('W.r')",
                      "s.matches(['(?i)x', '^H', '(?P<a>y)'])", "s.matches(re)", "s.glob('H*W?rld')",
                      "s.glob(['x', '*, *'])", "s.glob('*')", "q.glob('7')",
                      R"(glob('C:\a[1].exe', '?:\*[1].exe'))", "s.glob(concat(substring(s, 0, 2), '*'))",
                      "'abc'.contains(tags)", "[n, s].contains('H')", "inDomain(host, 'evil.EXAMPLE')",
                      "inDomain(host, ['x', '.a.evil.example.'])", "inDomain(host, host)"});
  expect_all("false", {"s.contains('wö')", "missing.contains('')", "s.contains(missing)", "s.contains([])",
                       "s.matches([])", "s.matches(['(?i)x', '^h'])", R"(s.matches(['\Qx', 'y']))",
                       "s.glob('Hello')", "s.glob('H*l?o?')", "s.glob('')", "s.startsWith(tags)",
                       "inDomain(host, 'vil.example')", "inDomain('example', host)"});
  expect_all("null!", {"n.contains('7')", "l.startsWith('1')", "s.matches(bad)", "s.contains(n)",
                       "inCidr(ip, s)", "inDomain(host, net)"});
}

TEST_F(Expression, TestsNetworksAlikeWhenConstantAndNot) {
  const std::vector<std::tuple<std::string, std::string, bool>> table{
      {"10.255.255.255", "10.0.0.0/8", true},
      {"11.0.0.0", "10.0.0.0/8", false},
      {"10.0.0.1", "10.9.9.9/8", true},
      {"1.2.3.4", "1.2.3.4", true},
      {"::ffff:10.0.0.1", "10.0.0.0/8", true},
      {"10.0.0.1", "::ffff:10.0.0.0/104", true},
      {"2001:DB8::9", "2001:db8::/32", true},
      {"fe80::1%eth0", "fe80::/10", true},
      {"::1", "0.0.0.0/0", false},
      {"1.2.3.4", "0.0.0.0/0", true},
      {"1.2.3.4", "::/0", false},
      {"::1", "::/0", true},
      {"ff::", "::/0", true},
      {"::1", "::1/128", true},
      {"010.0.0.1", "0.0.0.0/0", false},
      {"1.2.3", "0.0.0.0/0", false},
      {"1.2.3.256", "0.0.0.0/0", false},
      {"1.2.3.4:80", "0.0.0.0/0", false},
      {"", "::/0", false}};
  for (const auto& [address, network, inside] : table) {
    for (const std::string& argument : {"'" + network + "'", "coalesce(nil, '" + network + "')"}) {
      std::string text = "inCidr('";
      text.append(address).append("', ").append(argument).append(")");
      EXPECT_EQ(outcome(text), inside ? "true" : "false") << text;
    }
  }
  expect_all("true", {"inCidr(ip, ['10.0.0.0/8', '10.0.0.0/24', '10.1.0.0/24'])", "inCidr([s, ip], net)"});
}

TEST_F(Expression, RunsMacros) {
  expect_results({{"items.filter(i, i.p > n).map(i, i.p * 2)", "[18]"},
                  {"items.map(n, n.t.map(t, t + n.p))", "[[6],[11,12]]"},
                  {"l.map(x, l.map(x, x)[0] + x)", "[2,3,4]"},
                  {"m.map(k, m[k])", R"([1,2,"web"])"},
                  {"l.map(x, 1 / zero)", "[null,null,null]!!!"},
                  {"missing.map(x, x)", "null"},
                  {"n.all(x, true)", "null!"}});
  expect_all("true", {"l.exists(x, x == 2)", "all(l, x, x < n)", "[].all(x, false)"});
  expect_all("false",
             {"l.all(x, x < 3)", "l.exists(x, x)", "missing.exists(x, true)", "missing.all(x, true)"});
}

TEST_F(Expression, KnowsTimeAndPlace) {
  expect_results({{"[hour(@t), hour(@t, 'Europe/Paris'), hour(timestamp(@t) - 1h, 'Europe/Paris'), hour(@t, "
                   "zone), hour(@t, '-02:00')]",
                   "[1,3,1,10,23]"},
                  {"[weekday(@t, 'UTC'), weekday(@t, 'America/New_York'), weekday(now())]", "[7,6,4]"},
                  {"[seconds(1m), seconds(1500ms), seconds(now()), duration('5m'), duration(r)]",
                   "[60,1.5,100,300,2.5]"},
                  {"round(geoDistance(0, 0, '0', 90))", "10008"},
                  {"round(geoDistance(90, 0, -90, 0))", "20015"},
                  {"round(geoDistance(60, 179, 60, -179))", "111"}});
  expect_all("null", {"hour(missing, 'UTC')", "hour(@t, missing)", "geoDistance(0, 0, missing, 0)",
                      "timestamp(nil)"});
  expect_all("null!",
             {"timestamp(s)", "hour(@t, s)", "hour(s)", "seconds(s)", "geoDistance(n * 13, 0, 0, 0)"});
}

TEST_F(Expression, FillsTemplates) {
  EXPECT_EQ(run(load(parse_template("$5 for ${s}: ${ {'a': '}'}.a }${missing} it's ${l}${'${'}"))),
            R"("$5 for Hello, Wörld: }null it's [1,2,3]${")");
  EXPECT_EQ(run(load(parse_template("${n}"))), R"("7")");
  EXPECT_EQ(run(load(parse_template(""))), R"("")");
  for (const char* text : {"a ${n", "${}", "${n n}"}) EXPECT_THROW(parse_template(text), ExprError) << text;
}

TEST_F(Expression, NamesTheCauseOfALoadError) {
  const std::vector<std::tuple<std::string, int, std::string>> table{
      {" ", 0, "empty"},
      {"n = 1", 2, "write `==`"},
      {"a & b", 2, "`&&`"},
      {"a AND b", 2, "lower case"},
      {"s == ‘a’", 5, "typographic quote"},
      {"n ==\u00a01", 4, "U+00A0"},
      {"s == 'a", 5, "never closed"},
      {"size(s", 4, "never closed"},
      {"1 < n < 3", 6, "do not chain"},
      {"n +", 3, "ends where a value"},
      {"ip == 10.0.0.1", 6, "in quotes"},
      {"5min", 0, "duration such as"},
      {R"(s == "\d")", 6, "single quotes"},
      {R"('it\'s')", 3, "double quotes"},
      {"yes == True", 7, "write `true`"},
      {"s contains 'a'", 2, "a.contains(b)"},
      {"n in (1, 2)", 7, "square brackets"},
      {"n in 'abc'", 5, "contains(text, part)"},
      {"l.0", 1, "items[0]"},
      {"yes ? 1", 7, "`:`"},
      {"s.startswith('a')", 2, "`startsWith`?"},
      {"len(s)", 0, "`size`?"},
      {"count()", 0, "aggregate"},
      {"split(s)", 0, "takes 2 arguments, not 1"},
      {"l.all(1, 2)", 2, "a name for each"},
      {"s.matches('(')", 10, "missing )"},
      {"s.matches('(?!a)')", 10, "lookahead"},
      {"s.contains(5)", 11, "must be text"},
      {"inCidr(ip, ['10.0.0.0/33'])", 11, "'10.0.0.0/33' is not a network"},
      {"inDomain(host, '*.a.org')", 15, "not a domain"},
      {"hour(@t, 'Mars/Base')", 9, "unknown time zone"},
      {"inCidr(ip, vars.list)", 11, "must be text"},
      {"n + 1 / vars.none", 6, "division by zero"},
      {"s + '!'", 2, "concat"},
      {"time(n)", 0, "timestamp(x)"}};
  for (const auto& [text, offset, cause] : table) {
    const std::string message = outcome(text);
    EXPECT_TRUE(message.starts_with("at " + std::to_string(offset) + ": ") && message.contains(cause))
        << text << " gave " << message;
  }
}

TEST_F(Expression, FoldsAllThatReadsNothing) {
  for (const char* text :
       {"vars.list.map(x, [x].exists(y, y == x))", "-1", "{'a': [1 + 1]}.a[0]", "lower('A')"})
    EXPECT_EQ(load(text)->op, Op::constant) << text;
  for (const char* text : {"now()", "[1].map(x, n)", "[1].map(x, now())"})
    EXPECT_NE(load(text)->op, Op::constant) << text;
  EXPECT_TRUE(reads_clock(*load("n + seconds(now())")));
  EXPECT_EQ(conjuncts(load("yes && (true && n > 1) && (yes || nil)")).size(), 3);
}

TEST_F(Expression, PreparesEachConstantOnce) {
  const ExprPtr first = load("n in vars.list");
  const ExprPtr second = load("r in [1] + ['x']");
  EXPECT_EQ(&first->args[1]->constant->prepared<ValueSet>(),
            &second->args[1]->constant->prepared<ValueSet>());
}

TEST_F(Expression, PrintsAndSignsWhatItComputes) {
  std::set<std::string> signatures;
  for (const char* text : {"n - (r - 1) - 2", "n - r - 1 - 2", "(n + 1) * -r", "!(n == 1) && (yes || nil)",
                           "n == 7", "n == '7'", "r == 7", "(n < 1) == yes", "l.exists(x, x['a b'] > 1h30m)",
                           "yes ? {'a': n} : [n, \"it's\"][n]", "lower(s)", "upper(s)"}) {
    EXPECT_EQ(to_string(*load(text), [](const Reference& reference) { return reference.field.path; }), text);
    EXPECT_TRUE(signatures.insert(signature(*load(text))).second) << text;
    EXPECT_TRUE(signatures.contains(signature(*load(std::string(" (") + text + ")")))) << text;
  }
  const ExprPtr long_list = load("[" + repeat("'abc',", 1000) + "]");
  EXPECT_LT(to_string(*long_list, {}).size(), 100);
  EXPECT_LT(signature(*long_list).size(), 100);
}

TEST_F(Expression, TakesLongChainsAndRefusesDeepNesting) {
  fact_ = expand(fact_, arena_);
  EXPECT_EQ(outcome(repeat("n == 1 || ", 10'000) + "yes"), "true");
  const std::size_t allowed = kMaxExpressionDepth - 1;
  EXPECT_EQ(outcome(repeat("abs(", allowed) + "n" + repeat(")", allowed)), "7");
  EXPECT_EQ(outcome("n" + repeat(" + 1", allowed)), std::to_string(7 + allowed));
  for (const char* part : {"(", "[", "!", "-", "not ", "n + ", "n.", "n ? n : ", "f(", "n.f()."})
    EXPECT_NE(outcome(repeat(part, 100'000)).find("levels deep"), std::string::npos) << part;
  EXPECT_NE(outcome(std::string(kMaxExpressionBytes, ' ') + "1").find("longer than"), std::string::npos);
}

TEST_F(Expression, BoundsWhatItBuilds) {
  const std::string json =
      R"({"s":")" + repeat("a", 100'000) + R"(","deep":)" + repeat("[", 1022) + repeat("]", 1022) + "}";
  fact_ = *parse_json(json, arena_);
  expect_all("null!", {"replace(s, 'a', s)", "split(s, '').map(x, s)", "[[deep]]"});
  expect_results({{"size([deep])", "1"},
                  {"size(replace(s, 'a', 'abc'))", "300000"},
                  {"[split(s, '')].exists(l, l.exists(x, l.exists(y, false)))", "null!"}});
}

}  // namespace
}  // namespace weir
