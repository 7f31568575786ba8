"""What a build offers: the command's words, and the libraries' symbols."""

import re
import subprocess
from pathlib import Path

from headers import c_declarations, cpp_declarations
from manual import Items, is_named


def output(*words: object) -> str:
    return subprocess.run(list(map(str, words)), check=True, capture_output=True, text=True).stdout


def operations(program: Path) -> dict[str, list[str]]:
    """Each one's arguments, as `NAME=KIND (DEFAULT)`."""
    table = output(program, "run", "--help").partition("\nOperations")[2]
    rows = re.findall(r"^  (\w+)(.*(?:\n    .*)*)", table, re.MULTILINE)
    return {name: [one.strip() for one in rest.split("--arg ")[1:]] for name, rest in rows}


def command(program: Path) -> Items:
    named: dict[str, str] = {}
    listing = output(program, "--help").partition("Subcommands:")[2]
    for name in ["", *re.findall(r"^  (\w+)", listing, re.MULTILINE)]:
        start, text = f"wavekiln {name}".strip(), output(program, *name.split(), "--help")
        named[start] = name or "wavekiln"
        for flags in re.findall(r"^  (-[-\w,]+)", text, re.MULTILINE):
            named[f"{start} {flags}"] = flags.rpartition(",")[2]
        if targets := re.search(r"--target .*?\s(\w+(?:, \w+)+ or \w+)", text, re.DOTALL):
            named |= {f"{start} --target {one}": one for one in re.split(", | or ", targets[1])}
        if name == "bench":
            for case, rest in re.findall(r"^  (\w+)(.*)", text.partition("\nOperations")[2], re.M):
                named[f"{start} {case}"] = case
                named |= {f"{start} {case}:{one}": one for one in re.findall(r" :(\w+)", rest)}
    for name, arguments in operations(program).items():
        named[f"wavekiln run {name}"] = name
        named |= {f"wavekiln run {name} --arg {one}": one.partition("=")[0] for one in arguments}
    return {line: is_named(word, "command") for line, word in named.items()}


def symbols(library: Path) -> Items:
    """One is documented if a header declares it. Private members and weak symbols may change."""
    table = output("nm", "--dynamic", "--defined-only", "--demangle", library)
    declared = {name for name, _, _ in cpp_declarations()} | {c.spelling for c in c_declarations()}
    items = {}
    for symbol in map(shortened, re.findall(r"^\w+ [TDBR] ([^@\n]+)", table, re.MULTILINE)):
        name = re.sub(r"^(\w+)::\1$", r"\1", symbol.partition("(")[0])
        is_private = name not in declared and name.rpartition("::")[0] in declared
        if not is_private and not re.search(r"\b(detail|experimental)::", symbol):
            items[symbol] = name in declared
    return items


def shortened(name: str) -> str:
    name = re.sub(r"\b(wavekiln|std|__cxx11)::|\[abi:cxx11\]|, 18446744073709551615ul", "", name)
    for _ in range(2):  # A vector of vectors has one allocator inside another.
        name = re.sub(r", (char_traits|allocator)<([^<>]|<[^<>]*>)*> ?", "", name)
    return re.sub(r"basic_(string\w*)<char>", r"\1", name).replace(" >", ">")
