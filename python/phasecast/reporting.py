"""The layout of what is printed."""

import textwrap
from collections.abc import Mapping


def topics(entries: Mapping[str, str], width: int = 100) -> str:
    """Labelled paragraphs in two columns."""
    margin = max(map(len, entries)) + 2
    lines = []
    for label, text in entries.items():
        parts = [line for paragraph in text.splitlines() for line in textwrap.wrap(paragraph, width - margin)]
        lines += [f"{'' if number else label:{margin}}{part}" for number, part in enumerate(parts)]
    return "\n".join(lines)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
