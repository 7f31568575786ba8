"""check_pages.py finds each kind of fault, in a small project of the test's own."""

import tempfile
import unittest
from pathlib import Path

from check_pages import check

FILES = {
    "README.md": "[Speed](docs/performance.md#the-ops-again-1) is 2.5x, by `src/a.cpp`.\n",
    "docs/performance.md": "# The `ops`, again\n# The ops again\n2.5x\n```\n# Comment\n```\n",
    "bench/time.py": 'parser.add_argument("--save")\n',
    "src/a.cpp": "int one() {\n  work();\n  return 1;\n}\n",
}
BUILT = ["int built;\n"]


class Checker(unittest.TestCase):
    def findings(self, more: str, page: str = "README.md") -> list[str]:
        root = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        for name, text in {**FILES, page: FILES.get(page, "") + more}.items():
            (root / name).parent.mkdir(exist_ok=True)
            (root / name).write_text(text)
        return check(root, BUILT)

    def test_what_is_true_and_covered_passes(self) -> None:
        for text in [
            "```cpp\nint built;\n```\n",
            "```cpp\n// src/a.cpp\nint one() {\n// ...\nreturn 1;\n```\n",
            "```text\nls [a](b)\n```\n",
            "```sh\n# First\nA=1 wavekiln run \\\n  add  # then\nbench/time.py --save a\n```\n",
            "`a[0](b)`, `src/NAME`, [outside](https://example.org/a#b), [a folder](src)\n",
        ]:
            self.assertEqual(self.findings(text), [], text)

    def test_each_fault_is_named_with_its_line(self) -> None:
        for text, message in [
            ("[a](docs/gone.md)", "does not exist"),
            ("![a](gone.svg)", "does not exist"),
            ("[a]: gone.md", "does not exist"),
            ("[a](docs/performance.md#comment)", "has no heading #comment"),
            ("[a](#here)", "has no heading #here"),
            ("`src/b.cpp`", "there is no src/b.cpp"),
            ("5x as fast", "has no 5x"),
            ("```cpp\nint other;\n```", "nothing compiles or runs"),
            ("  ~~~python\n  pass\n  ~~~", "nothing compiles or runs"),
            ("```text\n#include <a>\n```", "name its language"),
            ("```\nwavekiln devices\nmake all\n```", "neither types nor lists: make all"),
            ("```\nscripts/gone\n```", "there is no scripts/gone"),
            ("```\nbench/time.py --save a --chart b\n```", "has no option --chart"),
            ("```cpp\n// src/a.cpp\nreturn 1;\n// ...\nwork();\n```", "does not hold"),
            ("```cpp\n// src/b.cpp\nwork();\n```", "does not hold"),
        ]:
            [finding] = self.findings(text + "\n")
            self.assertRegex(finding, f"^README.md:2: .*{message}")

    def test_a_new_page_needs_a_link_and_a_test(self) -> None:
        self.assertEqual(
            self.findings("# New\n```glsl\nvoid main() {}\n```\n", "docs/new.md"),
            [
                "docs/new.md:1: no page links to this one",
                "docs/new.md:2: nothing compiles or runs this block of glsl",
            ],
        )


if __name__ == "__main__":
    unittest.main()
