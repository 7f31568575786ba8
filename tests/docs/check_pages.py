"""Checks the pages' links, anchors, paths and quotations, and that a test covers each snippet."""

import argparse
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

import shell
from pages import ROOT, Block, blocks, pages, prose

# The test that takes every block of these languages from a page, and runs it.
RUN_BY = {
    "docs/collectives.md": ("tests/docs/cmake_test.py", ["cmake"]),
    "docs/input.md": ("tests/python/uinput_test.py", ["python"]),
    "docs/installing.md": ("tests/docs/cmake_test.py", ["cmake"]),
    "docs/python.md": ("tests/python/bindings/docs_test.py", ["python", "glsl"]),
    "docs/tutorial.md": ("tests/docs/tutorial_test.py", ["cpp", "console"]),
    "docs/web.md": ("tests/web/package_test.py", ["cpp", "cmake"]),
}
CODE = re.compile(r"^\s*(#include|#version|import \w|from \w+ import|\w+\(\w)|wk::", re.M)
LINK = re.compile(r"\]\(([^)\s]+)[^)]*\)|^\[[^]]+\]: *(\S+)", re.M)
# In backticks: anything under a folder of the checkout, or a source file with its folder.
PATH = re.compile(
    r"`((?:\.ci|bench|cli|cmake|docs|examples|include|python|scripts|src|tests)/[\w./-]*"
    r"|[\w-]+/[\w/-]+\.(?:cpp|def|h))`"
)
RATIO = re.compile(r"(?<![\w.])\d+(?:\.\d+)?x\b")

Finding = tuple[int, str]


def numbered(pattern: re.Pattern[str], text: str) -> Iterator[tuple[int, str]]:
    for found in pattern.finditer(text):
        yield text.count("\n", 0, found.start()) + 1, found[found.lastindex or 0]


def anchors(page: Path) -> set[str]:
    """GitHub's: a heading in lower case without punctuation, and numbered if it repeats."""
    headings = re.findall(r"^#+ +(.*?) *$", prose(page), re.M)
    words = (re.sub(r"\]\(.*?\)|[^\w -]", "", heading.lower()) for heading in headings)
    counts = Counter(text.replace(" ", "-") for text in words)
    return {f"{name}-{n}" if n else name for name, count in counts.items() for n in range(count)}


def links(page: Path) -> Iterator[tuple[int, Path, str]]:
    for line, link in numbered(LINK, re.sub(r"`[^`\n]*`", "", prose(page))):
        if not re.match(r"[a-z]+:", link):
            path, _, anchor = unquote(link).partition("#")
            yield line, (page.parent / path).resolve() if path else page, anchor


def broken_links(page: Path) -> Iterator[Finding]:
    for line, target, anchor in links(page):
        if not target.exists():
            yield line, f"the link leads to {target}, which does not exist"
        elif anchor and target.suffix == ".md" and anchor not in anchors(target):
            yield line, f"{target.name} has no heading #{anchor}"


def missing_paths(root: Path, page: Path) -> Iterator[Finding]:
    folders = [root, root / "src", root / "include", root / "include/wavekiln", page.parent]
    folders += root.glob("src/*/")
    for line, path in numbered(PATH, prose(page)):
        if "NAME" not in path and not any((folder / path).exists() for folder in folders):
            yield line, f"there is no {path}"


def quotes(block: Block, source: Path) -> bool:
    """Whether the block's parts stand in the source in order, however they are indented."""
    parts = re.split(r"^ *(?://|#) \.\.\.$", block.code.partition("\n")[2], flags=re.M)
    pattern = ".*".join(re.escape(" ".join(part.split())) for part in parts)
    return source.is_file() and bool(re.search(pattern, " ".join(source.read_text().split())))


def uncovered_blocks(root: Path, page: Path, built: list[str]) -> Iterator[Finding]:
    name = page.relative_to(root).as_posix()
    test, languages = RUN_BY.get(name, ("", []))
    if test and name not in (root / test).read_text():
        yield 1, f"{test} no longer reads this page"
    for block in blocks(page):
        if block.language in (*shell.LANGUAGES, "text"):
            if CODE.search(block.code):
                yield block.line, "this block looks like code, so name its language"
        elif block.file and "/" in block.file:
            if not quotes(block, root / block.file):
                yield block.line, f"{block.file} does not hold this quotation"
        elif block.language not in languages and not any(block.code in code for code in built):
            yield block.line, f"nothing compiles or runs this block of {block.language}"


def uncovered_commands(root: Path, page: Path) -> Iterator[Finding]:
    for command in shell.commands(page):
        if not command.is_typed and not command.left_out:
            yield command.block, f"tests/docs/shell.py neither types nor lists: {command.text}"
        elif script := re.match(r"(?:python )?((?:\.ci|bench|examples|scripts)/\S+)", command.bare):
            path = root / script[1]
            if not path.exists():
                yield command.block, f"there is no {script[1]}"
            elif path.suffix == ".py":
                for option in command.options:
                    if f'"{option}"' not in path.read_text():
                        yield command.block, f"{script[1]} has no option {option}"


def unmeasured_ratios(root: Path, page: Path) -> Iterator[Finding]:
    measured = RATIO.findall(prose(root / "docs/performance.md"))
    for line, ratio in numbered(RATIO, prose(page)):
        if ratio not in measured:
            yield line, f"docs/performance.md has no {ratio}"


def check(root: Path, built: list[str]) -> list[str]:
    """`built` is the text of each file that the build makes of the pages' blocks."""
    linked = {target for page in pages(root) for _, target, _ in links(page) if target != page}
    messages = []
    for page in pages(root):
        found = [*broken_links(page), *missing_paths(root, page)]
        found += [*uncovered_blocks(root, page, built), *uncovered_commands(root, page)]
        if page == root / "README.md":
            found += unmeasured_ratios(root, page)
        elif page not in linked:
            found.append((1, "no page links to this one"))
        messages += [f"{page.relative_to(root)}:{line}: {text}" for line, text in sorted(found)]
    return messages


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--built", type=Path, nargs="+", required=True, metavar="FILE")
    messages = check(ROOT, [file.read_text(encoding="utf-8") for file in parser.parse_args().built])
    messages += [
        f"tests/docs/shell.py: there is no {path}"
        for _, path in numbered(PATH, " ".join(shell.LEFT_OUT.values()))
        if not (ROOT / path).exists()
    ]
    for message in messages:
        print(message)
    print(f"{len(pages(ROOT))} pages, {len(messages)} findings; see docs/contributing.md#a-page")
    return 1 if messages else 0


if __name__ == "__main__":
    sys.exit(main())
