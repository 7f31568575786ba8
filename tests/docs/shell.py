"""Finds the shell commands on a page, and says which of them shell_test.py leaves out, and why."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pages import blocks

LANGUAGES = ("", "sh")
# What shell_test.py types. It changes nothing outside its folder, and takes a second or so.
TYPED = re.compile(r"(wavekiln|build/bin/wavekiln|glslangValidator|c\+\+|export|PROGRAM)( |$)")
# The rest: how a command begins, and what covers it. The paths must exist.
LEFT_OUT = {
    r"wavekiln .*\[": "a synopsis; `tests/cli` runs each command",
    r"wavekiln (bench|tune)": "minutes; `tests/cli` runs both on small cases",
    r"(build/bin/)?wavekiln selftest": "needs that hardware; `tests/cli/selftest_test.py`",
    r"wavekiln synth": "slow; `tests/cli/synth_test.py`",
    r"wavekiln run .*--device fpga": "Verilator is slow; `tests/backends/fpga`",
    r"wavekiln input": "a server; `tests/python/uinput_test.py` runs the page's client",
    r"wavekiln exec -- llama-bench": "a measurement, with a model",
    r"\./my_program": "the reader's own; `tests/conformance` runs on that back end",
    r"build/lib/conformance_tests": "a test itself, `tests/conformance`",
    r"mpirun": "`tests/collectives` runs that example",
    r"\$ .* gdb |\(gdb\)": "a dialogue; `tests/backends/cpu/debugger` holds one",
    r"scripts/(setup|test|lint)|\.ci/run": "`.ci/run` runs it",
    r"scripts/quickstart|cmake --preset default": "a second build, of the sources of `.ci/run`",
    r"scripts/web|cmake (--install build-web|-B build --toolchain|--build build)": "`tests/web`",
    r"scripts/": "a long run, outside CI",
    r"tests/surface/check.py --add": "changes the lists; `tests/surface` runs it as a test",
    r"bench/|python bench/|build/bin/(runtime_costs|compile_growth)": "a measurement",
    r"python examples/language_model": "fetches a model; `tests/language_model` has a tiny one",
    r"cmake --install build ": "`tests/package/package_test.sh`",
    r"cd build && cpack|python -m build|pip install|cmake -B .*import wavekiln": (
        "a second build; `scripts/packaging`"
    ),
    r"sudo ": "changes the machine",
    r"nvcc ": "needs NVIDIA's toolkit",
}


@dataclass(frozen=True)
class Command:
    text: str
    block: int  # The line of its block's fence.

    @property
    def bare(self) -> str:
        """Without the variables that are set for it."""
        return re.sub(r"^(\w+=\S* +)*", "", self.text)

    @property
    def options(self) -> list[str]:
        """Those of its first program."""
        return re.findall(r"(?<=[ \[])--?[a-z][\w-]*", re.split(r" (?:--|&&|\|) ", self.bare)[0])

    @property
    def left_out(self) -> str | None:
        return next((why for start, why in LEFT_OUT.items() if re.match(start, self.bare)), None)

    @property
    def is_typed(self) -> bool:
        return not self.left_out and bool(TYPED.match(self.bare))


def commands(page: Path) -> Iterator[Command]:
    """One goes on after a backslash, or in an indented line."""
    for block in blocks(page):
        if block.language in LANGUAGES:
            code = re.sub(r"(^| +)#( .*)?$", "", block.code, flags=re.M)
            for line in re.sub(r" *(\\\n *|\n +)", " ", code).splitlines():
                if line:
                    yield Command(line, block.line)
