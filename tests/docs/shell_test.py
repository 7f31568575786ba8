"""Usage: shell_test.py BUILD GLSLANG

Types the pages' shell commands, each block in a folder that holds the files that they speak of. Of
a `wavekiln` command that shell.py leaves out, it checks that the options exist.
"""

import functools
import math
import os
import re
import shutil
import struct
import subprocess
import sys
import tempfile
from itertools import groupby
from pathlib import Path

from pages import ROOT, blocks, pages
from shell import Command, commands

# The page's compiler is that of the build, whose flags may be a sanitizer's.
PRELUDE = """set -e -o pipefail
c++() { command "${CXX:-c++}" $CXXFLAGS "$@"; test "$(./a.out)" = "12 22"; }
"""
# Stands for any Vulkan program, and fails unless it is given our driver.
PROGRAM = "#!/bin/bash\n[[ $(wavekiln devices) =~ vulkan:0\\ +Wavekiln ]]\n"
ARRAYS = {"x": (25, 40), "y": (25, 40), "w": (8, 40), "b": (8,), "m": (4, 4)}
ARRAYS |= dict.fromkeys("qkv", (2, 4, 16))


def ones(shape: tuple[int, ...]) -> bytes:
    header = repr({"descr": "<f4", "fortran_order": False, "shape": shape}).ljust(117) + "\n"
    start = b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header.encode()
    return start + struct.pack("<f", 1) * math.prod(shape)


def furnish(folder: Path, build: Path, prefix: Path) -> None:
    folder.mkdir()
    (folder / "build").symlink_to(build)
    (folder / "DIR").symlink_to(prefix)
    (folder / "app.cpp").write_text(blocks(ROOT / "README.md")[0].code)
    shutil.copy(ROOT / "bench/vkyard/shaders/saxpy.comp", folder)
    for name, shape in ARRAYS.items():
        (folder / f"{name}.npy").write_bytes(ones(shape))


@functools.cache
def options_of(name: str) -> list[str]:
    usage = subprocess.check_output(["wavekiln", name, "--help"], text=True)
    return re.findall(r"--?[a-z][\w-]*", usage)


def unknown_options(command: Command) -> list[str]:
    called = re.match(r"(?:build/bin/)?wavekiln (\w+)", command.bare)
    return [option for option in command.options if called and option not in options_of(called[1])]


def follow(block: list[Command], folder: Path) -> bool:
    script = PRELUDE + "\n".join(command.text for command in block if command.is_typed)
    done = subprocess.run(["bash", "-c", script], cwd=folder, stdout=subprocess.DEVNULL)
    return done.returncode == 0


def main(build: Path, glslang: Path) -> int:
    failures = []
    with tempfile.TemporaryDirectory() as scratch:
        prefix = Path(scratch, "prefix")
        install = [os.environ["CMAKE"], "--install", build, "--prefix", prefix]
        subprocess.run([*install, "--component", "wavekiln"], check=True, stdout=subprocess.DEVNULL)
        (prefix / "bin/PROGRAM").write_text(PROGRAM)
        (prefix / "bin/PROGRAM").chmod(0o755)
        (prefix / "bin/glslangValidator").symlink_to(glslang)
        os.environ["PATH"] = f"{build}/bin:{prefix}/bin:{os.environ['PATH']}"
        os.environ.pop("WAVEKILN_DEVICE", None)
        for number, page in enumerate(pages(ROOT)):
            for line, group in groupby(commands(page), lambda command: command.block):
                block, place = list(group), f"{page.relative_to(ROOT)}:{line}"
                for command in block:
                    note = f"left out ({command.left_out})" if command.left_out else "typed"
                    print(f"{place}: {note}: {command.text}", flush=True)
                    failures += [f"{place}: there is no {o}" for o in unknown_options(command)]
                if any(command.is_typed for command in block):
                    folder = Path(scratch, f"{number}-{line}")
                    furnish(folder, build, prefix)
                    if not follow(block, folder):
                        failures.append(f"{place}: a command failed")
    for failure in failures:
        print(f"FAILED: {failure}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), Path(sys.argv[2])))
