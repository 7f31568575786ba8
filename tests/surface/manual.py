"""A public item, and whether the manual names it."""

import functools
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# Each item's line in its list, and whether it is documented.
Items = dict[str, bool]


@functools.cache
def code_words(pages: str) -> frozenset[str]:
    text = "\n".join(page.read_text() for page in ROOT.glob(f"docs/{pages}.md"))
    code = " ".join(re.findall(r"```.*?```|`[^`\n]+`", text, re.DOTALL))
    return frozenset(re.findall(r"\w+", code) + re.findall(r"[-\w]+", code))


def is_named(word: str, *pages: str) -> bool:
    """Whether one of these pages of docs/, or else any, has the word where it shows code."""
    return any(word in code_words(page) for page in pages or ("*",))
