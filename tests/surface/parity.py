"""Each operation of the C++ headers is offered everywhere else, with all its options."""

import re
from pathlib import Path

import binaries
import headers
import python_package

# An epilogue is C++ code, and the operands are its own.
ONLY_IN_CPP = {"epilogue", "operands"}
# A maximum counts nothing, though it shares the average's options.
UNUSED = {("max_pool2d", "count_padding")}

# The names of each operation's options.
Offer = dict[str, set[str]]


def in_dispatcher() -> Offer:
    """Its forms take the same options. A step gives one tensor, so it can never scale."""
    steps = {name for name, rest, _ in headers.cpp_declarations() if rest.endswith("ManagedTensor")}
    return {name: headers.operations().get(name, set()) for name in steps | {"quantize_scaled"}}


def in_c() -> Offer:
    offer = {}
    for function in headers.c_declarations():
        names = {one.spelling for one in function.get_arguments()} | headers.options_of(function)
        offer[function.spelling.removeprefix("wk_")] = {
            name.replace("exclude_padding", "count_padding") for name in names
        }
    return offer


def in_python() -> Offer:
    offer: Offer = {}
    for line in python_package.python():
        name, *words = re.findall(r"\w+", line)
        offer.setdefault(name, set()).update(words)
    return offer


def in_command(program: Path) -> Offer:
    """`out` is -o."""
    return {
        name: {"out", *(one.partition("=")[0] for one in arguments)}
        for name, arguments in binaries.operations(program).items()
    }


def left_behind(program: Path) -> list[str]:
    offers = {"dispatcher.h": in_dispatcher(), "C": in_c(), "Python": in_python()}
    if program.exists():
        offers["the command"] = in_command(program)
    findings = []
    for where, offer in offers.items():
        for name, options in headers.operations().items():
            if name not in offer:
                findings.append(f"{where} lacks {name}")
                continue
            for option in sorted(options - ONLY_IN_CPP - offer[name]):
                if (name, option) not in UNUSED:
                    findings.append(f"{where} lacks {option} of {name}")
    return findings
