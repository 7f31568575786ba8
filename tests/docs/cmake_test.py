"""Usage: cmake_test.py BUILD HAS_COLLECTIVES CMAKE_OPTION...

Generates a project around each block of CMake, which fails on an unknown package, component or
target, against an installed copy and against the build tree. tests/package builds and runs such
projects.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from pages import ROOT, blocks

PROJECT = """cmake_minimum_required(VERSION 3.25)
project(app LANGUAGES CXX)
add_executable(app app.cpp)
"""


def cmake(*arguments: str | Path) -> None:
    subprocess.run([os.environ["CMAKE"], *arguments], check=True, stdout=subprocess.DEVNULL)


def main(build: str, has_collectives: str, *options: str) -> None:
    pages = {"docs/installing.md": "wavekiln"}
    if has_collectives == "1":
        pages["docs/collectives.md"] = "collectives"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "app.cpp").write_text("int main() {}\n")
        settings = [
            f"-DFETCHCONTENT_SOURCE_DIR_WAVEKILN={ROOT}",
            "-DFETCHCONTENT_FULLY_DISCONNECTED=ON",
            "-DWAVEKILN_BACKENDS=none",
            "--no-warn-unused-cli",
            *options,
        ]
        for page, component in pages.items():
            cmake("--install", build, "--prefix", folder / "prefix", "--component", component)
            snippets = [block for block in blocks(ROOT / page) if block.language == "cmake"]
            assert snippets, page
            for block in snippets:
                print(f"{page}:{block.line}", flush=True)
                start = "" if "project(" in block.code else PROJECT
                (folder / "CMakeLists.txt").write_text(start + block.code)
                searches = "find_package" in block.code
                for prefix in [folder / "prefix", build] if searches else [""]:
                    search = ["-Uwavekiln_DIR", f"-DCMAKE_PREFIX_PATH={prefix}"]
                    cmake("-S", folder, "-B", folder / "build", *search, *settings)


if __name__ == "__main__":
    main(*sys.argv[1:])
