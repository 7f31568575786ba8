"""The first inputs of each fuzzer, and its dictionary, from the project's own sources."""

import json
import re
import shutil
import struct
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
STRING = r'"((?:[^"\\\n]|\\.)*)"'


def read(*patterns: str) -> Iterator[str]:
    for pattern in patterns:
        yield from (file.read_text() for file in sorted(ROOT.glob(pattern)))


def words_in(*patterns: str) -> set[str]:
    """The string literals that are single words: a parser's keywords."""
    found = (word for source in read(*patterns) for word in re.findall(STRING, source))
    return {word for word in found if re.fullmatch(r"\w+", word, re.ASCII)}


def spirv() -> Iterator[bytes]:
    def tool(*names: str) -> str:
        folders = [ROOT / ".deps/glslang/bin", None]
        return next(filter(None, (shutil.which(n, path=at) for at in folders for n in names)))

    def options(module: bytes, bits: int) -> bytes:
        return module[:8] + struct.pack("<I", bits) + module[12:]

    glslang = [tool("glslang", "glslangValidator"), "--quiet", "--target-env", "vulkan1.3"]
    kinds = ("comp", "vert", "frag", "spvasm")
    sources = sorted(
        file
        for kind in kinds
        for top in ("tests", "bench")
        for file in ROOT.glob(f"{top}/**/*.{kind}")
    )
    with tempfile.NamedTemporaryFile() as out:

        def make(*command: str | Path) -> bytes:
            subprocess.run([*command, "-o", out.name], check=True)
            return Path(out.name).read_bytes()

        for number, source in enumerate(sources):
            if source.suffix == ".spvasm":
                module = make(tool("spirv-as"), "--target-env", "vulkan1.2", source)
            else:
                module = make(
                    *glslang, ["-g0", "-Od", "-g0", "-g", "-g0", "-gV"][number % 6], source
                )
            # spirv.cpp reads these bits: the driver's options with a constant and images, then any.
            yield options(module, 1 << 8 | 1 << 14)
            module = make(tool("spirv-opt"), "--ssa-rewrite", "--skip-validation", out.name)
            yield options(module, number * 2654435761 % (1 << 24))
        yield b"".join(module[at : at + 4][::-1] for at in range(0, len(module), 4))


def kernel(level: str, body: str) -> bytes:
    return f'kernel "k" {level} compute group(128, 1, 1) subgroup(32) {{\n{body}\n}}\n'.encode()


def ir() -> Iterator[bytes]:
    yield from ir_of_tests()
    yield from ir_of_opcodes()


def ir_of_opcodes() -> Iterator[bytes]:
    """Each opcode after values of many types, among which the fuzzer finds its operands."""
    params = ["matrix aligned : ptr<global, array<f16, 0, 2>>", *[": u32"] * 5, ": sampler"]
    params += ["read_only : image<f32, 1>", ": image<f32, 1, r32_float>"]
    numbers = ["bool", "i32", "i64", "u64", "f16", "f32"]
    numbers += [f"vec<{scalar}, 4>" for scalar in ("bool", "u32", "i32", "f32")]
    numbers += ["vec<f16, 8>"]
    numbers += [f"cooperative<f32, 8, 8, {role}, subgroup>" for role in ("left", "right", "sum")]
    pointees = ["shared, u64", "shared, f32", "thread, vec<f32, 4>", "thread, array<f32, 4, 4>"]
    head = "".join(f'param %p{i} "" {rest}\n' for i, rest in enumerate(params))
    head += "".join(f"%n{i} = constant [0] : {kind}\n" for i, kind in enumerate(numbers))
    values = {
        "tile": "%t = tile_full %n5 : tile<f32, 2, 2>\n%h = tile_full %n4 : tile<f16, 2, 2>\n",
        "thread": "".join(f"%v{i} = variable [0, 0] : ptr<{p}>\n" for i, p in enumerate(pointees)),
    }
    rows = re.findall(
        r'WK_OP\(\w+, "(\w+)", (\w+), "(.*?)", (\w+),\s+\w+,\s+(\w+)', "".join(read("src/ir/*.def"))
    )
    for name, count, letters, effect, levels in rows:
        level = next((one for one in ("tile", "lane") if levels == f"{one}_level"), "thread")
        immediates = f"[{', '.join('0' * len(letters))}]" if letters else ""
        operands = ", ".join(["%p1"] * (2 if count == "any" else int(count)))
        line = f"{name} {immediates} {operands}"
        start = head + values.get(level, values["thread"])
        yield kernel(level, f"{start}%r = {line} : u32\nreturn")
        if effect != "pure":
            yield kernel(level, f"{start}{line}\nreturn")


def ir_of_tests() -> Iterator[bytes]:
    """Tests give whole kernels, and bodies that they wrap in one."""
    for source in read("tests/**/*.cpp", "tests/**/*.h"):
        pieces = re.findall(r'R"(\w*)\((.*?)\)\1"|' + STRING, source, re.DOTALL)
        texts = [raw or plain.replace("\\n", "\n") for _, raw, plain in pieces]
        texts = [text for text in texts if re.search(r"%\w+ = |param %", text)]
        params = {
            name: f'param {name} "" {rest}\n'
            for text in texts
            for name, rest in re.findall(r'param (%\w+) "\w*" (.*?)(?= +param |\n)', text)
        }
        for text in texts:
            if "kernel " in text:
                yield text.encode()
                continue
            used = [name for name in params if name in re.findall(r"%\w+", text)]
            head = "".join(params[n] for n in used if not re.search(f"param {n} |{n} [=:]", text))
            end = "" if text.rstrip().endswith(("return", "return\n}")) else "\nreturn"
            yield from (kernel(level, head + text + end) for level in ("tile", "thread", "lane"))


def npy() -> Iterator[bytes]:
    for version, length in ((1, "<H"), (2, "<I"), (3, "<I")):
        for kind in ("|b1", "<i2", ">u4", "<f2", ">f8"):
            for shape in ((), (3,), (0, 2), (2, 3, 2)):
                header = repr({"descr": kind, "fortran_order": version == 2, "shape": shape})
                start = b"\x93NUMPY" + bytes([version, 0]) + struct.pack(length, len(header))
                yield start + header.encode() + bytes(range(96))


def cache() -> Iterator[bytes]:
    yield b"wavekiln cache 1\n" + b"0" * 40
    yield struct.pack("<Qd", 64, 100) + b"code"


def pipeline_cache() -> Iterator[bytes]:
    entries = b"".join(b"%064d" % len(c) + struct.pack("<Q", len(c)) + c for c in cache())
    yield entries
    yield struct.pack("<4I16x", 32, 1, 0, 0) + entries


def tuning() -> Iterator[bytes]:
    names = {"matmul": {"f32 64x64": [64, 32, 2], "f16": []}, "s\u00fcm\n": {"": [4294967295]}}
    for devices in ({}, {"cpu": names}, {"a": names, "b": names}):
        yield json.dumps({"wavekiln_tuning": 1, "devices": devices}).encode()
    yield b'\xef\xbb\xbf// note\n{"wavekiln_tuning": 2.5, /* none */ "devices": [null, true]}'


def input_requests() -> Iterator[bytes]:
    scripts: list[list[dict[str, object]]] = [
        [{"op": "move", "x": 3, "y": 4}, {"op": "position"}, {"op": "screen_size"}],
        [{"op": op, "dx": -3, "dy": 1000} for op in ("move_by", "scroll")],
        [{"op": op, "button": "left"} for op in ("down", "up")],
        [{"op": op, "keys": ["shift", "b", "f12"]} for op in ("down", "tap", "up")],
        [
            {"op": op, "text": end}
            for op in ("type", "check")
            for end in ("aB\n", "\u00e9\U0001f600")
        ],
    ]
    for script in scripts:
        yield "".join(f"{at}{json.dumps(line)}\n" for line in script for at in ("", " ")).encode()
