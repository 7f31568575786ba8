"""What the web tests share: a headless Chromium whose WebGPU and WebGL 2 run on SwiftShader."""

import os
import shutil
import sys
import unittest
from pathlib import Path

from chromium import PROGRAM, Browser

BUILD = Path(os.environ["WAVEKILN_BUILD"])
FLAGS = [
    "--headless",
    "--enable-unsafe-webgpu",
    "--use-webgpu-adapter=swiftshader",
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
    "--disable-gpu-watchdog",
    "--enable-logging=stderr",
]


class InBrowser(unittest.TestCase):
    """One browser serves a class's tests. Its log stays in `folder`."""

    @classmethod
    def setUpClass(cls):
        cls.folder = BUILD / "browsers" / cls.__name__
        shutil.rmtree(cls.folder, ignore_errors=True)
        cls.browser = cls.enterClassContext(Browser(cls.folder, FLAGS))

    def visit(self, address):
        self.browser.open("about:blank")
        self.browser.open(address)


def main():
    if shutil.which(PROGRAM):
        unittest.main()
    print(f"there is no {PROGRAM}; install Chromium, or name it in CHROMIUM", file=sys.stderr)
    sys.exit(1 if "chromium" in os.environ.get("WAVEKILN_EXPECT", "").split(",") else 77)
