#!/usr/bin/python3
"""Holds all that is public to the lists in lists/. It fails for an item that is gone, for one that
is not listed, for one that is not documented, and for an operation that only C++ has."""

import argparse
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import binaries
import headers
import parity
import python_package
import sources
from manual import ROOT, Items

LISTS = Path(__file__).resolve().parent / "lists"


def readers(build: Path) -> dict[str, Callable[[], Items]]:
    """By the name of the list. What the build left out has none."""
    found: dict[str, Callable[[], Items]] = {
        "cpp": headers.cpp,
        "c": headers.c,
        "python": python_package.python,
        "variables": sources.variables,
        "json": sources.json,
        "cmake": sources.cmake,
        "libwavekiln": partial(binaries.symbols, build / "lib/libwavekiln.so"),
        "libwavekiln_c": partial(binaries.symbols, build / "lib/libwavekiln_c.so"),
    }
    if (library := build / "lib/libwavekiln_collectives.so").exists():
        found["libwavekiln_collectives"] = partial(binaries.symbols, library)
    if (program := build / "bin/wavekiln").exists():
        found["command"] = partial(binaries.command, program)
    return found


def compare(path: Path, items: Items, add: bool) -> list[str]:
    """Adding never takes a line away, and never lists what is not documented."""
    listed = set(path.read_text().splitlines())
    documented = {line for line in items if items[line]}
    if add:
        listed |= documented
        path.write_text("".join(f"{line}\n" for line in sorted(listed)))
    return [
        f"{path.name}: {problem}: {line}"
        for problem, lines in [
            ("gone or changed", listed - set(items)),
            ("not documented", set(items) - documented),
            ("not listed", documented - listed),
        ]
        for line in sorted(lines)
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="default: build")
    parser.add_argument("--add", action="store_true", help="list the new items, for ever")
    options = parser.parse_args()
    findings = parity.left_behind(options.build / "bin/wavekiln")
    for name, read in readers(options.build).items():
        items = read()
        print(f"{name}: {len(items)} items")
        findings += compare(LISTS / f"{name}.txt", items, options.add)
    print(*findings, sep="\n")
    print(f"{len(findings)} findings; see docs/contributing.md#something-public")
    return 1 if findings else 0


if __name__ == "__main__":
    sys.exit(main())
