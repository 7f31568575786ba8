"""The page of docs/web.md, built against an installed copy as that says."""

import os
import re
import subprocess
from pathlib import Path

from chromium import serve, wait_for
from headless import BUILD, InBrowser, main

ROOT = Path(__file__).resolve().parents[2]
CMAKE = os.environ["CMAKE"]


class Package(InBrowser):
    def test_the_documented_page_builds_and_runs(self):
        source, build, prefix = (self.folder / name for name in ["source", "build", "prefix"])
        source.mkdir()
        blocks = dict(re.findall(r"```(\w*)\n(.*?)```", (ROOT / "docs/web.md").read_text(), re.S))
        (source / "CMakeLists.txt").write_text(blocks["cmake"])
        (source / "page.cpp").write_text(blocks["cpp"])
        options = [
            f"--toolchain={ROOT / 'cmake/emscripten.cmake'}",
            f"-DWAVEKILN_EMCC={os.environ['WAVEKILN_EMCC']}",
            f"-Dwavekiln_DIR={prefix / 'lib/cmake/wavekiln'}",
            "-DCMAKE_CXX_FLAGS=-O1",
        ]
        subprocess.run([CMAKE, "--install", BUILD, "--prefix", prefix], check=True)
        subprocess.run([CMAKE, "-GNinja", "-S", source, "-B", build, *options], check=True)
        subprocess.run([CMAKE, "--build", build], check=True)

        self.visit(self.enterContext(serve(build)) + "/page.html")
        output = "document.getElementById('output').value"
        self.assertEqual(wait_for(lambda: self.browser.evaluate(output), "output"), "webgpu: 9\n")


if __name__ == "__main__":
    main()
