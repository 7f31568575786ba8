"""Has Chromium's compiler, which is stricter than wgpu's, read the conformance suite's kernels.

Usage: tint_test.py CONFORMANCE_TESTS
"""

import json
import subprocess
import sys
from pathlib import Path

from chromium import serve
from headless import InBrowser, main

CONFORMANCE_TESTS = sys.argv.pop(1)
# WGSL has none, and the suite runs here on a simulated device that does.
WITHOUT_WIDE_ATOMICS = "--gtest_filter=-AtomicIntegers/2.*:AtomicIntegers/3.*"
ERRORS = """(async names => {
  const device = await (await navigator.gpu.requestAdapter()).requestDevice();
  const errors = [];
  for (const name of names) {
    const code = await (await fetch(name)).text();
    device.pushErrorScope("validation");
    device.createShaderModule({code});
    const error = await device.popErrorScope();
    if (error) errors.push(`${name}: ${error.message}`);
  }
  return errors;
})"""
DIVERGENT = """@compute @workgroup_size(2) fn main(@builtin(local_invocation_index) i: u32) {
  if (i == 0) { workgroupBarrier(); }
}"""


class Tint(InBrowser):
    def errors_in(self, folder: Path) -> list[str]:
        names = sorted(file.name for file in folder.iterdir())
        with serve(folder) as site:
            self.visit(f"{site}/")
            return list(self.browser.evaluate(f"{ERRORS}({json.dumps(names)})"))

    def test_accepts_every_kernel(self) -> None:
        folder = self.folder / "kernels"
        command = [CONFORMANCE_TESTS, WITHOUT_WIDE_ATOMICS, "--generate", "webgpu", str(folder)]
        subprocess.run(command, check=True)
        self.assertGreater(len(list(folder.iterdir())), 500)
        self.assertEqual("\n".join(self.errors_in(folder)), "")

    def test_refuses_a_barrier_in_divergent_code(self) -> None:
        folder = self.folder / "wrong"
        folder.mkdir()
        (folder / "1").write_text(DIVERGENT)
        self.assertIn("uniform control flow", self.errors_in(folder)[0])


if __name__ == "__main__":
    main()
