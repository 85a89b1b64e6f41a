"""The cookbook's recipes work, and the examples in the docs are true."""

import re
import textwrap

import pytest
from conftest import ROOT

COOKBOOK = ROOT / "config/cookbook"
YAML_BLOCK = re.compile(r"```yaml\n(.*?)```", re.DOTALL)


@pytest.mark.parametrize("workers", [1, 2, 7])
def test_recipes_pass_their_own_tests(weir, workers):
    result = weir("test", COOKBOOK, "--workers", workers)
    assert result.returncode == 0, result.stdout + result.stderr
    assert re.search(r"\b[1-9]\d+ passed, 0 failed", result.stdout)


@pytest.mark.parametrize("recipe", sorted(COOKBOOK.glob("*.yaml")), ids=lambda path: path.stem)
def test_recipe_loads_without_warnings_and_is_quoted_exactly(weir, recipe):
    result = weir("check", recipe)
    assert result.returncode == 0
    assert "warning:" not in result.stdout + result.stderr

    sections = (ROOT / "docs/cookbook.md").read_text().split("\n## ")[1:]
    (section,) = (text for text in sections if f"config/cookbook/{recipe.name}" in text)
    snippets = YAML_BLOCK.findall(section)
    assert snippets
    for snippet in snippets:
        assert any(textwrap.indent(snippet, " " * depth) in recipe.read_text() for depth in (2, 4, 6)), (
            snippet
        )


def test_first_example_of_the_language_reference_passes(weir, tmp_path):
    example = tmp_path / "example.yaml"
    example.write_text(YAML_BLOCK.search((ROOT / "docs/language.md").read_text())[1])
    assert "1 passed, 0 failed" in weir("test", example).stdout
