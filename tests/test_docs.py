"""The manual's examples run, and it names everything that is public."""

import re
import shlex
from pathlib import Path

import phasecast as pc
import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"```(python|console)\n(.*?)```", re.DOTALL)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(page.read_text("utf-8"))], ids=lambda page: page.name
)
def test_examples_run(page, command):
    scope = {}
    for language, text in EXAMPLE.findall(page.read_text("utf-8")):
        if language == "python":
            exec(text, scope)
        for line in re.findall(r"^\$ phasecast (.*)", text, re.MULTILINE):
            code, _, errors = command(*shlex.split(line))
            assert code == 0, errors


def test_the_reference_names_everything_public():
    reference = (ROOT / "docs" / "python.md").read_text("utf-8")
    assert [name for name in pc.__all__ if not re.search(rf"\b{name}\b", reference)] == []


def test_links_lead_somewhere():
    links = [
        page.parent / link for page in PAGES for link in re.findall(r"\]\(([\w./-]+)[)#]", page.read_text("utf-8"))
    ]
    assert links
    assert [link for link in links if not link.exists()] == []
