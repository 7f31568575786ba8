"""What vk.xml says of Vulkan 1.0 to 1.4 and of some extensions."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

VERSIONS = ["1.0", "1.1", "1.2", "1.3", "1.4"]


@dataclass(frozen=True)
class Command:
    name: str
    result: str
    parameters: tuple[str, ...]  # Their types.

    @property
    def function(self) -> str:
        """vkCmdCopyBuffer2 is cmd_copy_buffer2."""
        return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", self.name[2:]).lower()

    @property
    def level(self) -> str:
        owners = {"VkInstance": "instance", "VkPhysicalDevice": "physical_device"}
        owners |= dict.fromkeys(["VkDevice", "VkQueue", "VkCommandBuffer"], "device")
        return owners.get(self.parameters[0], "global")


@dataclass(frozen=True)
class Name:
    """One of the names by which a program may ask for a command."""

    text: str
    command: Command
    source: str  # A version, or an extension.


@dataclass(frozen=True)
class Structure:
    name: str
    tag: str  # Its sType.
    members: tuple[str, ...]


def for_vulkan(elements: Iterable[Element]) -> Iterator[Element]:
    """The registry describes Vulkan SC too."""
    return (one for one in elements if "vulkan" in one.get("api", "vulkan").split(","))


def type_of(parameter: Element) -> str:
    name = parameter.findall("name")[0]
    before = [parameter.text or ""]
    for part in parameter:
        if part is name:
            break
        before += [part.text or "", part.tail or ""]
    return " ".join("".join(before).split()) + "*" * ("[" in (name.tail or ""))


class Registry:
    def __init__(self, path: Path, extensions: Sequence[str]) -> None:
        self.root = ElementTree.parse(path).getroot()
        known = {one.attrib["name"]: one for one in self.root.iterfind("extensions/extension")}
        if unknown := [name for name in extensions if name not in known]:
            raise ValueError(f"{path} does not have {', '.join(unknown)}")
        self.extensions = [known[name] for name in extensions]
        self.offered = set(extensions)

    def is_met(self, condition: str) -> bool:
        """In the registry's conditions, a plus sign is `and` and a comma `or`."""
        while inner := re.search(r"\(([^()]*)\)", condition):
            condition = condition.replace(inner[0], "yes" if self.is_met(inner[1]) else "no")
        met = self.offered | {"yes", *(f"VK_VERSION_{one.replace('.', '_')}" for one in VERSIONS)}
        return any(met.issuperset(option.split("+")) for option in condition.split(","))

    def required(self, kind: str) -> Iterator[tuple[str, str]]:
        """The name of each command or type, with the version or extension that brings it."""
        core = [
            one
            for one in for_vulkan(self.root.iterfind("feature"))
            if one.get("number") in VERSIONS
        ]
        for source in core + self.extensions:
            label = source.attrib["number" if source.tag == "feature" else "name"]
            for block in for_vulkan(source.iterfind("require")):
                if self.is_met(block.get("depends", "yes")):
                    yield from ((item.attrib["name"], label) for item in block.iterfind(kind))

    def names(self) -> list[Name]:
        commands: dict[str, Command] = {}
        aliases: dict[str, str] = {}
        for entry in for_vulkan(self.root.iterfind("commands/command")):
            if "alias" in entry.attrib:
                aliases[entry.attrib["name"]] = entry.attrib["alias"]
                continue
            name = entry.findtext("proto/name", "")
            parameters = tuple(map(type_of, for_vulkan(entry.iterfind("param"))))
            commands[name] = Command(name, entry.findtext("proto/type", ""), parameters)
        return [
            Name(name, commands[aliases.get(name, name)], source)
            for name, source in dict.fromkeys(self.required("command"))
        ]

    def structures(self, extending: str) -> list[Structure]:
        """Those that may stand in the chain of a structure."""
        types = {
            one.get("name", ""): one for one in self.root.iterfind("types/type[@category='struct']")
        }
        wanted = [
            types[name].get("alias", name) for name, _ in self.required("type") if name in types
        ]
        return [
            self.structure(name)
            for name in dict.fromkeys(wanted)
            if extending in types[name].get("structextends", "").split(",")
        ]

    def structure(self, name: str) -> Structure:
        members = list(for_vulkan(self.root.iterfind(f"types/type[@name='{name}']/member")))
        # A pointer is the caller's, and no value of ours.
        values = [one.findtext("name", "") for one in members if "*" not in (one[0].tail or "")]
        return Structure(
            name, members[0].get("values", ""), tuple(v for v in values if v != "sType")
        )
