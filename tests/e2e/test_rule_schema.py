"""The JSON Schema for rule files accepts real ones and refuses wrong ones. rules_test compares its keys."""

import json
from pathlib import Path

import jsonschema
import pytest
import yaml

ROOT = Path(__file__).resolve().parents[2]
SCHEMA = json.loads((ROOT / "docs/schema/rules.json").read_text())
VALIDATOR = jsonschema.Draft7Validator(SCHEMA)


def is_rule_file(document):
    """A daemon's configuration also has `rules`, but there it lists paths."""
    rules = document.get("rules")
    return "types" in document or (isinstance(rules, list) and any(isinstance(rule, dict) for rule in rules))


def rule_documents():
    for folder in ("tests/cases", "config"):
        for path in sorted((ROOT / folder).rglob("*.y*ml")):
            for document in yaml.safe_load_all(path.read_bytes()):
                if isinstance(document, dict) and is_rule_file(document):
                    yield pytest.param(document, id=str(path.relative_to(ROOT)))


def test_the_schema_is_valid():
    jsonschema.Draft7Validator.check_schema(SCHEMA)


@pytest.mark.parametrize("document", list(rule_documents()))
def test_rule_files_validate(document):
    VALIDATOR.validate(document)


@pytest.mark.parametrize(
    ("rule", "is_valid"),
    [
        ("{name: r, when: [{match: a, where: ok}]}", True),
        ("{name: r, when: {match: a}, then: {emit: {n: [1]}, to: log}}", True),
        ("{name: r, when: [{aggregate: a, last: 1h30m, by: user}], fire: once}", True),
        ("{name: r}", False),
        ("{name: r, when: []}", False),
        ("{name: r, when: [{match: a, were: ok}]}", False),
        ("{name: r, when: [{match: a, test: ok}]}", False),
        ("{name: r, when: [{not: a, last: 5m, as: x}]}", False),
        ("{name: r, when: [{not: a, last: 300}]}", False),
        ("{name: r, when: [{match: a}], then: [{message: hello}]}", False),
        ("{name: r, when: [{match: a}], suppress: {by: []}}", False),
    ],
)
def test_the_schema_and_the_loader_agree(weir, tmp_path, rule, is_valid):
    path = tmp_path / "rules.yaml"
    path.write_text(f"types: {{a: {{where: ok}}}}\nrules: [{rule}]\n")
    assert VALIDATOR.is_valid(yaml.safe_load(path.read_text())) == is_valid
    assert weir("check", path).returncode == (0 if is_valid else 2)
