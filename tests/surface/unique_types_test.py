"""No two types of the product share a name. Compilers and linkers accept that in silence, and a
build that does not inline their members then runs one type's code on the other's objects."""

import re
import unittest
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# The formatter indents all that is not directly in a namespace.
DEFINITION = re.compile(
    r"(?:template <.*> )?(?:struct|class|union|enum class|enum) "
    r"(?:WK_API |\[\[\w+\]\] |alignas\S+ )*([\w:]+)(?: final)?(?: \{| :|$)"
)


def shared_types(source: str) -> Iterator[str]:
    """The full names of the types that it defines outside unnamed namespaces."""
    scopes: list[str] = []
    for line in source.splitlines():
        if opened := re.fullmatch(r"(?:inline )?namespace ([\w:]*) ?\{", line):
            scopes.append(opened[1])
        elif line.startswith("}  // namespace"):
            scopes.pop()
        elif (defined := DEFINITION.match(line)) and all(scopes):
            yield "::".join([*scopes, defined[1]])


class UniqueTypes(unittest.TestCase):
    def test_definitions_are_found_with_their_namespaces(self) -> None:
        source = """namespace a::b {
struct Declared;
class WK_API Plain {
  struct Inner {};
};
namespace {
struct Hidden {};
}  // namespace
template <class T>
struct Derived final : Plain {};
template <>
struct Derived<int> {};
}  // namespace a::b
enum class a::Late : int {};
"""
        self.assertEqual(list(shared_types(source)), ["a::b::Plain", "a::b::Derived", "a::Late"])

    def test_each_type_is_defined_in_one_file(self) -> None:
        files = defaultdict(set)
        for folder in ("include", "src", "cli"):
            for path in (ROOT / folder).rglob("*"):
                if path.suffix in (".h", ".cpp"):
                    for name in shared_types(path.read_text()):
                        files[name].add(str(path.relative_to(ROOT)))
        self.assertIn("wavekiln::Tensor", files)
        self.assertEqual({name: paths for name, paths in files.items() if len(paths) > 1}, {})


if __name__ == "__main__":
    unittest.main()
