"""Usage: generate.py VK_XML FOLDER [EXTENSION...]

Writes the driver's prototypes, entry points and tables, and the page that lists its commands. A
command is implemented if a source of the driver defines `api::its_name`. Any other is refused.
The extensions are those that this build has to leave out; the page lists them all the same.
"""

import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from registry import VERSIONS, Command, Name, Registry

DRIVER = Path(__file__).resolve().parent.parent


def prototypes(commands: Sequence[Command]) -> Iterator[str]:
    yield "#pragma once\n#include <vulkan/vulkan_core.h>"
    yield '#include "driver/x11_types.h"\nnamespace wavekiln::driver::api {'
    for command in commands:
        yield f"{command.result} {command.function}({', '.join(command.parameters)});"
    yield "}"


def entry_point(command: Command, implemented: bool) -> str:
    """No exception leaves it. `failed` and `failed_to_record` deal with the current one."""
    parameters = ", ".join(f"{kind} a{i}" for i, kind in enumerate(command.parameters))
    arguments = ", ".join(f"a{i}" for i in range(len(command.parameters)))
    if implemented:
        body = f"return api::{command.function}({arguments});"
    elif command.name.startswith("vkDestroy"):
        body = ""  # Nothing of its kind can have been made, so the handle is null.
    else:
        body = "not_implemented();"
    if command.name.startswith("vkCmd"):
        handler = f'failed_to_record(a0, "{command.name}");'
    elif command.result == "VkResult":
        handler = f'return failed("{command.name}");'
    else:
        handler = f'failed("{command.name}"); return{" {}" * (command.result != "void")};'
    return (
        f"VKAPI_ATTR {command.result} VKAPI_CALL {command.function}({parameters}) noexcept "
        f"try {{ {body} }} catch (...) {{ {handler} }}"
    )


def entry_points(names: Sequence[Name], implemented: set[str]) -> Iterator[str]:
    for command in dict.fromkeys(name.command for name in names):
        yield entry_point(command, command.function in implemented)
    yield "const EntryPoint entry_points[] = {"
    for name in sorted(names, key=lambda name: name.text):
        extension = "" if name.source in VERSIONS else name.source
        function = f"reinterpret_cast<PFN_vkVoidFunction>(&{name.command.function})"
        yield f'  {{"{name.text}", {function}, Level::{name.command.level}, "{extension}"}},'
    yield "};"


def extensions(registry: Registry, left_out: Sequence[str]) -> Iterator[str]:
    for level in ["instance", "device"]:
        yield f"constexpr VkExtensionProperties offered_by_{level}[] = {{"
        for extension in registry.extensions:
            [version] = [
                one.attrib["name"]
                for one in extension.iter("enum")
                if one.attrib["name"].endswith("_SPEC_VERSION") and "value" in one.attrib
            ]
            if extension.get("type") == level and extension.get("name") not in left_out:
                yield f'  {{"{extension.attrib["name"]}", {version}}},'
        yield "};"


def members(registry: Registry) -> Iterator[str]:
    core = registry.structure("VkPhysicalDeviceFeatures")
    for table, structures in [
        ("core_features", [core]),
        ("chained_features", registry.structures("VkPhysicalDeviceFeatures2")),
        ("chained_properties", registry.structures("VkPhysicalDeviceProperties2")),
    ]:
        yield f"constexpr Member {table}[] = {{"
        for one in structures:
            for member in one.members:
                place = f"offsetof({one.name}, {member}), sizeof({one.name}::{member})"
                yield f'  {{{one.tag or "{}"}, "{member}", {place}}},'
        yield "};"


def formats(registry: Registry) -> Iterator[str]:
    """WK_FORMAT(format, bytes of a block, its width and height, bits of a packed word or 0,
    components...), each a WK_COMPONENT(name, bits, numeric format). Components are in the order of
    the format's name. Compressed and multi-planar formats are left out."""
    for one in registry.root.iterfind("formats/format"):
        name = one.attrib["name"]
        if "compressed" in one.attrib or "chroma" in one.attrib or one.find("plane") is not None:
            continue
        if not re.fullmatch(
            r"VK_FORMAT_\w+_(S?[A-Z]*(NORM|SCALED|INT|FLOAT|RGB))(_\d?PACK\d+)?", name
        ):
            continue  # A vendor's.
        extent = ", ".join(one.get("blockExtent", "1,1,1").split(",")[:2])
        components = ", ".join(
            "WK_COMPONENT({name}, {bits}, {numericFormat})".format_map(component.attrib)
            for component in one.iterfind("component")
        )
        size = one.attrib["blockSize"]
        yield f"WK_FORMAT({name}, {size}, {extent}, {one.get('packed', '0')}, {components})"


def page(names: Sequence[Name], implemented: set[str]) -> Iterator[str]:
    yield "# The Vulkan driver's commands\n"
    yield "The build generates this page. Every command here has an entry point in"
    yield "[the driver](vulkan-driver.md). One that is refused logs a line and gives"
    yield "`VK_ERROR_FEATURE_NOT_PRESENT`, or makes `vkEndCommandBuffer` give it. An extension's"
    yield "other names for core commands are not listed."
    listed: set[Command] = set()
    for source in dict.fromkeys(name.source for name in names):
        new = {name.command for name in names if name.source == source} - listed
        listed |= new
        if not new:
            continue
        yield f"\n## {'Vulkan ' * (source in VERSIONS)}{source}\n\n| Command | State |\n|---|---|"
        for command in sorted(new, key=lambda command: command.name):
            state = "implemented" if command.function in implemented else "refused"
            yield f"| `{command.name}` | {state} |"


def main(xml: Path, folder: Path, left_out: Sequence[str]) -> None:
    lines = (DRIVER / "extensions.txt").read_text().splitlines()
    registry = Registry(xml, [line for line in lines if line.startswith("VK_")])
    names = registry.names()
    built = [name for name in names if name.source not in left_out]
    code = "".join(source.read_text() for source in DRIVER.rglob("*.cpp"))
    implemented = set(re.findall(r"^(?:\w[\w:]* )?api::(\w+)\(", code, re.MULTILINE))
    folder.mkdir(parents=True, exist_ok=True)
    for file, contents in {
        "api.h": prototypes(list(dict.fromkeys(name.command for name in names))),
        "entry_points.inc": entry_points(built, implemented),
        "extensions.inc": extensions(registry, left_out),
        "formats.inc": formats(registry),
        "members.inc": members(registry),
        "vulkan-commands.md": page(names, implemented),
    }.items():
        path, text = folder / file, "\n".join(contents) + "\n"
        if not path.exists() or path.read_text() != text:
            path.write_text(text)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
