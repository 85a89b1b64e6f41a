"""Events that match a rule, or nearly do, made from pySigma's reading of its condition."""

import re

from sigma.conditions import ConditionAND, ConditionNOT, ConditionOR
from sigma.types import (
    SigmaBool,
    SigmaCIDRExpression,
    SigmaCompareExpression,
    SigmaExpansion,
    SigmaFieldReference,
    SigmaNull,
    SigmaNumber,
    SigmaRegularExpression,
    SigmaString,
    SpecialChars,
)

KEYWORD_FIELD = "some_text"
CLASS_SAMPLES = {"DIGIT": "7", "NOT_DIGIT": "x", "SPACE": " ", "NOT_SPACE": "x", "WORD": "w", "NOT_WORD": "!"}


class EventMaker:
    def __init__(self, dice):
        self.dice = dice
        self.event = {}
        self.parts = {}

    def make(self, condition):
        """An event that is meant to match. A negated part is sometimes planted too, to see that it counts."""
        self.event, self.parts = {}, {}
        self.plant(condition, True)
        for field, parts in self.parts.items():
            self.event.setdefault(field, "".join(text for _, text in sorted(parts, key=lambda part: part[0])))
        return {field: value for field, value in self.event.items() if value is not None}

    def plant(self, node, wanted):
        if isinstance(node, ConditionNOT):
            self.plant(node.args[0], not wanted or self.dice.random() < 0.3)
        elif isinstance(node, ConditionAND | ConditionOR):
            needs_all = isinstance(node, ConditionAND) == wanted
            for part in node.args if needs_all else [self.dice.choice(node.args)]:
                self.plant(part, wanted)
        elif wanted:
            self.plant_value(getattr(node, "field", None) or KEYWORD_FIELD, node.value)
        elif isinstance(node.value, SigmaNull):
            self.parts.setdefault(node.field, []).append((1, "x"))

    def plant_value(self, field, value):
        if isinstance(value, SigmaExpansion):
            self.plant_value(field, self.dice.choice(value.values))
        elif isinstance(value, SigmaString):
            self.plant_text(field, value)
        elif isinstance(value, SigmaRegularExpression):
            text = self.sample(re._parser.parse(str(value.regexp)))
            self.parts.setdefault(field, []).append((0 if str(value.regexp).startswith("^") else 1, text))
        elif isinstance(value, SigmaCIDRExpression):
            first, last = value.network[0], value.network[-1]
            near = [int(first), int(last), max(int(first) - 1, 0), int(last) + 1]
            self.event[field] = str(type(first)(self.dice.choice(near) % 2**first.max_prefixlen))
        elif isinstance(value, SigmaFieldReference):
            self.event[field] = self.event.setdefault(value.field, "same")
        elif isinstance(value, SigmaCompareExpression):
            self.event[field] = value.number.number + self.dice.choice([-1, 0, 1])
        elif isinstance(value, SigmaNumber):
            self.event[field] = self.dice.choice([value.number, str(value.number)])
        elif isinstance(value, SigmaBool):
            self.event[field] = value.boolean
        else:
            self.event[field] = None if isinstance(value, SigmaNull) else "there"

    def plant_text(self, field, value):
        fillers = {SpecialChars.WILDCARD_MULTI: ["", "q", " é "], SpecialChars.WILDCARD_SINGLE: ["q", "é"]}
        text = "".join(part if isinstance(part, str) else self.dice.choice(fillers[part]) for part in value.s)
        open_start = value.startswith(SpecialChars.WILDCARD_MULTI)
        open_end = value.endswith(SpecialChars.WILDCARD_MULTI)
        if field == KEYWORD_FIELD or (open_start and open_end):
            self.parts.setdefault(field, []).append((1, text))
        elif open_start or open_end:
            self.parts.setdefault(field, []).append((2 if open_start else 0, text))
        else:
            self.event[field] = text

    def sample(self, regex):
        """Text that the parsed regex is likely to match."""
        return "".join(self.sample_item(str(op), argument) for op, argument in regex)

    def sample_item(self, op, argument):
        match op:
            case "LITERAL":
                return chr(argument)
            case "ANY" | "NOT_LITERAL":
                return "q"
            case "RANGE":
                return chr(self.dice.randint(*argument))
            case "CATEGORY":
                return CLASS_SAMPLES[str(argument).removeprefix("CATEGORY_")]
            case "IN":
                return "~" if str(argument[0][0]) == "NEGATE" else self.sample([self.dice.choice(argument)])
            case "BRANCH":
                return self.sample(self.dice.choice(argument[1]))
            case "SUBPATTERN":
                return self.sample(argument[3])
            case "MAX_REPEAT" | "MIN_REPEAT":
                least, most, body = argument
                return "".join(
                    self.sample(body) for _ in range(self.dice.randint(least, min(most, least + 2)))
                )
        return ""

    def damage(self, event):
        """A copy with one small change. Only ASCII changes case, as SQLite folds no more."""
        if not event:
            return {KEYWORD_FIELD: "x"}
        field = self.dice.choice(sorted(event))
        text = str(event[field])
        at = self.dice.randrange(len(text) or 1)
        changed = self.dice.choice(
            [
                None,
                "",
                text[1:],
                text[:-1],
                "x" + text,
                text + "x",
                text[:at] + text[at + 1 :],
                text[:at] + "_" + text[at + 1 :],
                text.encode().swapcase().decode(),
                text.replace("-", "/"),
                text.replace("\\", "\\\\"),
            ]
        )
        return {name: value for name, value in (event | {field: changed}).items() if value is not None}
