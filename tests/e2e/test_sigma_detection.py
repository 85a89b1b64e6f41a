"""What a Sigma detection matches, and what is refused."""

import base64
import json

import pytest
from sigma_files import refusal, run

HEAD = "title: T\nlogsource: {product: any}\n"
VARS = "vars: {admins: [root, 'adm_*'], dirs: [a, b], nobody: [], nets: [10.0.0.0/8], most: 5}\n"


def b64(text, encoding="utf-8"):
    return base64.b64encode(text.encode(encoding)).decode()


def shifted(text, encoding="utf-8"):
    return [b64("abc"[:shift] + text + end, encoding) for shift in range(3) for end in ("", "z", "zz")]


def assert_matches(weir, detection, hits, misses):
    events = [item if isinstance(item, dict) else {"a": item} for item in hits + misses]
    # Escaped and plain JSON must give the same.
    lines = [json.dumps(event, ensure_ascii=escaped) for escaped in (False, True) for event in events]
    found = run(weir, [f"{HEAD}detection:\n{detection}", VARS], lines, "--sigma-mapping", "flat")
    assert [record["data"]["event"] for record in found] == events[: len(hits)] * 2


# A selection, values of `a` or whole events that it matches, and those that it does not.
SELECTIONS = [
    ("a: Cmd.exe", ["cmd.exe", "CMD.EXE", ["x", "cmd.exe"]], ["cmd.exe ", "xcmd.exe", None, [], {"b": 1}]),
    ("a: [x, y]", ["X", "y"], ["xy"]),
    ("a: ÄÖ-Привет", ["äö-ПРИВЕТ"], ["ao-привет"]),
    ("a|endswith: ΟΔΟΣ", ["η οδος", "η οδοσ"], ["οδο"]),
    ("a|cased: Cmd", ["Cmd"], ["cmd"]),
    ("a|contains|cased: Ä", ["xÄ"], ["xä"]),
    ("a: 4624", [4624, "4624", 4624.0, [1, 4624]], [46240, "04624"]),
    ("a: '4624'", [4624, "4624"], [462]),
    ("a: 0x1F", [31, "0x1f"], ["1f"]),
    ("a: 1.5", [1.5, "1.5"], [15]),
    ("a|startswith: 46", [4624, "46x"], [146]),
    ("a: true", [True, "True"], [False, "yes"]),
    ("a: 'false'", [False], [True, None]),
    ("a: null", [None, {"b": 1}], ["", "null", 0]),
    ("a: ''", [""], [None, " "]),
    ("a: ['', null]", ["", None], ["x"]),
    ("a: '*'", ["", "x", 5], [None]),
    ("a: 'x*'", ["x", "Xy"], ["yx"]),
    ("a: '*x'", ["yX"], ["xy"]),
    ("a: 'x*y?z'", ["xy.z", "X--\n--yéZ"], ["xyz", "xy..z", "xy.z!"]),
    ("a: 'a.c[1]*(+'", ["a.c[1]--(+"], ["abc1(+"]),
    (r"a: 'x\*'", ["x*"], ["xy", "x\\y"]),
    (r"a: 'x\?*\*.'", ["x?--*."], ["xy--*.", "x?--*!"]),
    (r"a: 'x\\*'", ["x\\", "x\\y"], ["x*"]),
    (r"a: 'x\\\*'", ["x\\*"], ["x\\y"]),
    (r"a: '\\\\h\s'", ["\\\\h\\s"], ["\\h\\s"]),
    (r"a|contains: 'dir\'", ["c:\\dir\\x"], ["dir*", "dir"]),
    ("a|contains: 'x*y'", ["-x-y-"], ["yx"]),
    ("a|contains: 'role'", [{"a": {"name": "Role"}}], [{"a": {"name": "x"}}]),
    ("a|contains|all: [x, y]", ["yx", ["x", "y"]], ["x", "y"]),
    ("a|neq: [x, y]", ["z", None], ["X", "y"]),
    ("a|contains|neq: x", ["y"], ["axb"]),
    ("a|exists: true", ["", None, 0, []], [{"b": "a"}, {"b": {"a": 1}}]),
    ("a.b|exists: false", [{"a": {"c": 1}}, 5], [{"a": {"b": None}}, {"a.b": None}, [{"b": 1}]]),
    ("a.b: x", [{"a": {"b": "x"}}, {"a.b": "x"}, [{"b": "y"}, {"b": ["x"]}]], [[{"c": "x"}], "x"]),
    ("a.b: null", [{"a": {"b": None}}, [{"c": 1}]], [[{"b": 1}]]),
    (r"a|re: '^\d+X'", ["12X!", ["", "1X"]], ["12x", "a1X"]),
    (r"a|re: '^\d+$'", [12], ["x"]),
    ("a|re|i: ä.c", ["ÄBC"], ["ä\nc"]),
    ("a|re|s: a.c", ["a\nc"], ["A\nc"]),
    ("a|re|m: ^b$", ["a\nb\nc"], ["abc"]),
    ("a|re: x$", ["x", "x\n"], ["x\n\n", "x\ny"]),
    ("a|re: (^x$|^y$)", ["x\n", "y\n"], ["x\ny"]),
    (r"a|re: '^[]$|[:digit:]$)]\$|\Q$)\E'", ["]$", "1$", "$)"], ["\n$", "?$", "$"]),
    ("a|re|startswith: x|y", ["y-"], ["-y"]),
    ("a|cidr: [10.0.0.0/8, 'fe80::/10']", ["10.255.0.1", "FEBF::1"], ["11.0.0.0", "fec0::1", "-", 10]),
    ("a|gt: 5", [6, "5.5", [1, 9]], [5, "x", None, True]),
    ("a|gte: 5", [5], [4.9]),
    ("a|lt: 5", [-1, [9, 1]], [5, "x"]),
    ("a|lte: 5", ["5"], ["10"]),
    ("a|hour: 23", ["2025-01-01T23:59:00+02:00", "2025-01-01 23:00:00.123"], ["2025-01-01T22:00:00Z", "x"]),
    ("a|hour: 5", ["2025-01-01T05:00+02:00", "2025-01-01T05:00:00+02"], ["2025-01-01T07:00+02:00"]),
    ("a|minute|gte: 30", ["2025-01-01T00:30:00Z"], ["2025-01-01T00:29:59Z"]),
    ("a|day: [8, 9]", ["2025-01-08T00:00:00Z"], ["2025-08-01T00:00:00Z"]),
    ("a|week: 2", ["2025-01-06T00:00:00Z"], ["2025-01-05T00:00:00Z"]),
    ("a|month: 8", ["2025-08-01T00:00:00Z"], ["2025-01-08T00:00:00Z"]),
    ("a|year: 2025", [1735689600], [1735689599]),
    ("a|contains|windash: ' -no-x'", [f"c {d}No-x" for d in "-/–—―"], ["c -no/x", "c +no-x"]),
    ("a|windash: '/a -b /c.*'", ["-a /b –c.", "—a ―b /c.x"], ["-a /b +c.", "-a -b -cx"]),
    (r"a|windash|contains: [' -\?', ' -*x', ' -é']", ["c /?", "c /ax", "c –é"], ["c /a", "c +?"]),
    ("a|windash|startswith: 'c -'", ["c /a"], ["c a"]),
    ("a|windash: --all", ["––all", "--all"], ["-all"]),
    ("a|base64: héllo", [b64("héllo")], [b64("hello"), "héllo"]),
    ("a|base64offset|contains: payload", shifted("payload"), shifted("paylaod")),
    ("a|base64offset|contains: payloads", shifted("payloads"), shifted("payload!")),
    ("a|wide|base64offset|contains: ping", shifted("ping", "utf-16le"), shifted("ping")),
    ("a|utf16le|base64: þ😀", [b64("þ😀", "utf-16le")], [b64("þ😀")]),
    ("a|utf16be|base64: cmd", [b64("cmd", "utf-16be")], [b64("cmd", "utf-16le")]),
    ("a|utf16|base64: cmd", [b64("\ufeffcmd", "utf-16le")], [b64("cmd", "utf-16le")]),
    ("a|wide|contains: 'a*b'", ["-A\0--b\0"], ["ab"]),
    ("a|windash|base64: -e", [b64("-e"), b64("–e")], [b64("+e")]),
    ("a|fieldref: b", [{"a": "X", "b": "x"}, {"a": [1, 2], "b": "2"}], [{"a": "x", "b": "*"}, "b", None]),
    ("a|fieldref|neq: b", [{"a": "x", "b": "y"}], [{"a": "x", "b": "X"}]),
    ("a|fieldref|endswith: b", [{"a": "xY", "b": "y"}], [{"a": "yx", "b": "y"}, "b"]),
    ("a|expand: '%admins%'", ["ROOT", "adm_x"], ["%admins%", "user"]),
    (r"a|expand: '\%x%dirs%/%dirs%'", ["%xa/b", "%xb/b"], ["%xa/c"]),
    ("a|expand: ['%nobody%', x]", ["x"], [""]),
    ("a|cidr|expand: '%nets%'", ["10.0.0.1"], ["9.0.0.1"]),
    ("a|expand|gt: '%most%'", [6], [5]),
    ("a: '%admins%'", ["%admins%"], ["root"]),
    ("{a: x, b: y}", [{"a": "x", "b": "y"}], ["x", {"b": "y"}]),
    ("[{a: x}, {b: y}]", ["x", {"b": "y"}], ["y"]),
    ("[evil, 4711]", ["an EVIL one", {"b": {"c": [{"d": "evil"}]}}, 147110], [{"evil": 1}, "evi l"]),
    (r"""['C:\Ä "b"/c']""", ['c:\\ä "B"/c'], ["c:\\ä b/c"]),
    ("['x*y']", ["-x-y-"], [{"a": "x", "b": "y"}]),
    (r"['\\\\']", ["a\\\\b"], ["a\\b"]),
    ("'|all': [x1, y1]", [{"a": "x1", "b": "y1"}], ["x1"]),
    ("'|re': ^x1$", [{"b": ["x1"]}], ["x12"]),
    # None of this is weir's syntax.
    ("""vars: "${a}' || true || '" """, [{"vars": "${a}' || true || '"}], [{"vars": "x"}]),
    ("this: x", [{"this": "x"}], ["x"]),
    ("event.odd key-1: x", [{"event": {"odd key-1": "x"}}], ["x"]),
]


@pytest.mark.parametrize(("selection", "hits", "misses"), SELECTIONS, ids=[case[0] for case in SELECTIONS])
def test_selection(weir, selection, hits, misses):
    assert_matches(weir, f"  s:\n    {selection}\n  condition: s\n", hits, misses)


def test_a_keyword_is_found_behind_any_escape(weir):
    lines = [r'{"a":"\u0065vil\/k"}', r'{"a":"evil/\u212A"}', r'{"a":"evil\\k"}']
    rule = f"{HEAD}detection: {{s: [evil/k], condition: s}}\n"
    assert len(run(weir, [rule], lines, "--sigma-mapping", "flat")) == 2


def test_a_keyword_is_found_behind_escapes_beyond_ascii(weir):
    hits = [r'{"a":"\\u \u00c9\ud83d\ude00!"}', r'{"b":"\udc00","a":"\u00e9\ud83d\ude00\u0021"}']
    misses = [r'{"a":"\\u00e9\ud83d\ude00!"}']
    rule = f"{HEAD}detection: {{s: ['é😀!'], condition: s}}\n"
    assert len(run(weir, [rule], hits + misses, "--sigma-mapping", "flat")) == 2


CONDITIONS = {
    "sel_a or sel_b and not other": lambda a, b, c, d: a or (b and not c),
    "(sel_a or sel_b) and other": lambda a, b, c, d: (a or b) and c,
    "not sel_a and not(sel_b)": lambda a, b, c, d: not a and not b,
    "not not sel_a AND _hidden": lambda a, b, c, d: a and d,
    "1 of sel_*": lambda a, b, c, d: a or b,
    "all of s*_* and not 1 of *er": lambda a, b, c, d: a and b and not c,
    "1 of them": lambda a, b, c, d: a or b or c,
    "all of them": lambda a, b, c, d: a and b and c,
    "not all of _*": lambda a, b, c, d: not d,
    "[sel_a and sel_b, other]": lambda a, b, c, d: (a and b) or c,
}


@pytest.mark.parametrize("condition", CONDITIONS)
def test_condition(weir, condition):
    events = [{name: bits >> i & 1 for i, name in enumerate("abcd")} for bits in range(16)]
    hits = [event for event in events if CONDITIONS[condition](**event)]
    selections = "  sel_a: {a: 1}\n  sel_b: {b: 1}\n  other: {c: 1}\n  _hidden: {d: 1}\n"
    misses = [event for event in events if event not in hits]
    assert_matches(weir, f"{selections}  condition: {condition}\n", hits, misses)


@pytest.mark.parametrize(
    ("selection", "condition", "place", "reason"),
    [
        ("a|contain: x", "s", "5:5", "unknown modifier `contain`; did you mean `contains`?"),
        ("a|contains|endswith: x", "s", "5:5", "`endswith` does not go with `contains`"),
        ("a|cidr|contains: x", "s", "5:5", "`contains` does not go with `cidr`"),
        ("a|i: x", "s", "5:5", "`i` needs `re`"),
        ("a|base64|wide: x", "s", "5:5", "`wide` must come before `base64`"),
        ("a|base64: x*", "s", "5:15", "cannot encode a wildcard"),
        ("a|utf16: x", "s", "5:14", "add `base64`"),
        ("a|re: [x, '(?=y)']", "s", "5:15", "no lookahead"),
        ("a|cidr: 10.0.0.0/33", "s", "5:13", "is not a network"),
        ("a|gt: x", "s", "5:11", "takes a number"),
        ("a|exists: x", "s", "5:15", "true or false"),
        ("a|contains: null", "s", "5:17", "null needs a field"),
        ("a|expand: '%who%'", "s", "5:15", "the placeholder %who% has no value"),
        ("a: {b: 1}", "s", "5:8", "a value must be"),
        ("a: []", "s", "5:8", "empty"),
        ("{}", "s", "5:5", "empty"),
        ("a|windash|base64: " + "-a " * 12, "s", "5:23", "more than 1000000 texts"),
        ("a: x", "s and t", "6:20", "no selection `t`"),
        ("a: x", "1 of t*", "6:19", "no selection fits `t*`"),
        ("a: x", "2 of s*", "6:14", "only `1 of` and `all of`"),
        ("a: x", "s s", "6:16", "expected `and` or `or`"),
        ("a: x", "(s", "6:16", "expected `)`"),
        ("a: x", "s and", "6:19", "expected the name"),
        ("a: x", "s | count() > 5", "6:16", "Sigma 1"),
        ("a: x", "not " * 101 + "s", "6:418", "more than 100 levels"),
    ],
    ids=lambda text: text[:24],
)
def test_a_rule_that_cannot_run_is_named_with_the_reason(weir, selection, condition, place, reason):
    message = refusal(weir, f"{HEAD}detection:\n  s:\n    {selection}\n  condition: {condition}\n")
    assert message.startswith(f"bad.yml:{place}: error: the Sigma rule 'T' cannot run: ")
    assert reason in message
