"""The names that stand as strings in the product's source: variables, JSON and CMake's."""

import re

from headers import is_documented
from manual import ROOT, Items, is_named


def text_of(*patterns: str) -> str:
    return "\n".join(path.read_text() for one in patterns for path in ROOT.glob(one))


def variables() -> Items:
    """Those for testing are documented but not promised."""
    code = text_of("src/**/*.cpp", "src/**/*.h", "cli/**/*.cpp", "cli/**/*.h", "python/*/*.py")
    unpromised = text_of("docs/runtime.md").partition("### For testing Wavekiln")[2]
    names = set(re.findall(r'"(WAVEKILN_\w+)"', code)) - set(re.findall(r"\w+", unpromised))
    return {name: is_named(name, "runtime") for name in names}


def json() -> Items:
    """The command's members are listed under the C++ type that they describe."""
    member = r'(?:\B\{|json\[)"(\w+)"[],] '
    items = {}
    for function in re.split(r"\n(?=\w)", text_of("cli/json.cpp")):
        if described := re.match(r".*(?:<|const )(?:\w+::)?(\w+)>?& \w+\) \{", function):
            for key in re.findall(member, function):
                items[f"{described[1]}: {key}"] = is_documented(key)
    for key in re.findall(r'"(\w+)":', text_of("src/driver/frame_files.cpp")):
        items[f"frames.jsonl: {key}"] = is_named(key, "presentation")
    session = re.sub(r"wrong\(.*?;", "", text_of("cli/input/session.cpp"), flags=re.DOTALL)
    for word in re.findall(r'"(\w+)"', session):
        items[f"input protocol: {word}"] = is_named(word, "input")
    return items


def cmake() -> Items:
    code = text_of("CMakeLists.txt", "cmake/*", "cli/CMakeLists.txt", "src/**/CMakeLists.txt")
    patterns = {
        "option {}": r"option\((WAVEKILN_\w+)|set\((WAVEKILN_\w+) \S+ CACHE (?:STRING|PATH)",
        "target wavekiln::{}": r"wavekiln_publish_library\(\w+ (\w+) C|\(wavekiln::(\w+) ALIAS",
        "component {}": r"list\(APPEND \w*components (\w+)\)",
        "back end {}": r"set\(every_backend ([\w ]+)\)",
        "pkg-config {}": r"wavekiln_install_library\((\w+) \w+\s+\"",
    }
    items = {}
    for line, pattern in patterns.items():
        for found in re.finditer(pattern, code):
            for name in found[found.lastindex or 0].split():
                name = name.replace("_", "-") if line.startswith("pkg-config") else name
                items[line.format(name)] = is_named(name, "building", "installing", "backends")
    return items
