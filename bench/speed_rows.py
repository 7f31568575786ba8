"""The speed table: its cases, the bar for each, and the file that holds what was measured."""

import json
import statistics
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path


@dataclass(frozen=True)
class Group:
    name: str
    title: str
    backend: str
    cases: dict[str, str]  # A label for each case of `wavekiln bench`.
    bar: float | None  # The least speed of each case, as a multiple of the peer's.
    mean_bar: float | None = None  # The same for their geometric mean.
    pytorch: bool = False  # The peer is in torch_peers.py, not in `wavekiln bench`.
    peer_backend: str = ""  # The peer is Wavekiln on the same card, through this back end.


def products(kind: str, sizes: str, options: str = "", label: str = "") -> dict[str, str]:
    """A single number among `sizes` stands for all three sides."""
    cases = {}
    for size in sizes.split():
        cubic = "x" not in size
        sides = "x".join([size] * 3) if cubic else size
        cases[f"matmul:{kind}:{sides}{options}"] = f"{label or kind} {size}{'³' * cubic}"
    return cases


def linear_layers(sizes: str) -> dict[str, str]:
    return products("bf16", sizes, ":transpose_b")


def rows(operation: str) -> dict[str, str]:
    sizes = ["32768x4096", "1024x131072", "1048576x128"]
    return {f"{operation}:bf16:{size}": f"bf16 {size}" for size in sizes}


def vectors(operations: str) -> dict[str, str]:
    return {f"{name}:f32:{1 << 27}": f"{name}, f32 2^27" for name in operations.split()}


LARGE = linear_layers("2048 4096 8192 4096x14336x4096")
SMALL = linear_layers("1024 128x14336x4096 1x14336x4096")
ODD = linear_layers("4095x4097x4093")
WIDE = products("f32", "1024 4096") | products("f32", "1024 4096", ":tf32", "tf32")
NARROW = products("f8e4m3", "8192", ":transpose_b:dtype=bf16", "fp8") | products(
    "i8", "8192", ":transpose_b", "int8"
)
ATTENTION = {
    f"attention:bf16:{size}{':causal' * causal}": f"{size}{' causal' * causal}"
    for size in ["4x16x4096x128", "1x16x16384x128", "4x32x4096x64"]
    for causal in [False, True]
}
STREAMS = vectors("copy add saxpy gelu sum dot")
PACKED = {"quantized_matmul:bf16:1x14336x4096:format=q4_0": "1x14336x4096"}
CPU = products("f32", "512 1024 2048 513x767x641 1023x1025x1021 2047x1537x1283")


def against_vulkan(backend: str, title: str) -> list[Group]:
    kinds = [
        ("streams", "add and sum", vectors("add sum"), 0.8),
        ("matmul", "matmul", products("f32", "4096"), 0.6),
    ]
    return [
        Group(
            f"{backend}-{name}",
            f"{title} {what} against our Vulkan",
            backend,
            cases,
            bar,
            peer_backend="vulkan",
        )
        for name, what, cases, bar in kinds
    ]


GROUPS = [
    Group("large", "Large matmul against cuBLAS", "cuda", LARGE, 0.95, 1.0),
    Group("small", "Small and thin matmul against cuBLAS", "cuda", SMALL, 0.9),
    Group("odd", "Unaligned matmul against cuBLAS", "cuda", ODD, 3.0),
    Group("f32", "32-bit matmul against cuBLAS", "cuda", WIDE, 0.9),
    Group("8-bit", "8-bit matmul against cuBLASLt", "cuda", NARROW, 0.9, pytorch=True),
    Group("q4_0", "Q4_0 matrix-vector against cuBLAS's bf16", "cuda", PACKED, 2.5),
    Group("attention", "bf16 attention against cuDNN", "cuda", ATTENTION, 0.95, pytorch=True),
    Group("vulkan", "Vulkan matmul against cuBLAS", "vulkan", products("f16", "4096"), 0.5),
    Group("softmax", "Softmax against torch.compile", "cuda", rows("softmax"), 1.0, 1.4, True),
    Group("rms_norm", "RMS norm against torch.compile", "cuda", rows("rms_norm"), 1.0, None, True),
    Group("streams", "Element-wise and sums against PyTorch", "cuda", STREAMS, 0.97, pytorch=True),
    Group("cumsum", "Prefix sum against PyTorch", "cuda", vectors("cumsum"), 1.3, pytorch=True),
    *against_vulkan("opengl", "OpenGL"),
    *against_vulkan("webgpu", "WebGPU"),
    Group("openblas", "CPU matmul against OpenBLAS", "cpu", CPU, None, 1.0),
    Group("avx512", "CPU matmul against PyTorch", "cpu", CPU, 0.9, pytorch=True),
]


@dataclass(frozen=True)
class Measurement:
    group: str
    case: str
    device: str = ""
    ratio: float | None = None  # The peer's time over ours. Without it, `problem` says why.
    seconds: float | None = None
    rate: float | None = None
    unit: str = ""
    peer: str = ""
    peer_seconds: float | None = None
    problem: str = ""
    failed: bool = False  # As against skipped.


@dataclass(frozen=True)
class Line:
    """One line of the printed table, or of the chart."""

    label: str
    ratio: float | None
    bar: float | None
    measurement: Measurement | None = None  # A geometric mean has none.

    def misses(self) -> bool:
        return self.ratio is not None and self.bar is not None and self.ratio < self.bar


def lines_of(group: Group, measurements: Iterable[Measurement]) -> Iterator[Line]:
    """Of several measurements of a case, the last that was not skipped counts."""
    found: dict[str, Measurement] = {}
    for new in measurements:
        if new.group == group.name and (new.ratio or new.failed or new.case not in found):
            found[new.case] = new
    for case, label in group.cases.items():
        if case in found:
            yield Line(label, found[case].ratio, group.bar, found[case])
    ratios = [one.ratio for case, one in found.items() if one.ratio and case in group.cases]
    if group.mean_bar and len(ratios) == len(group.cases):
        yield Line("geometric mean", statistics.geometric_mean(ratios), group.mean_bar)


def save(path: Path, measurements: Sequence[Measurement]) -> None:
    contents = {"measurements": [asdict(one) for one in measurements]}
    path.write_text(json.dumps(contents, indent=1) + "\n")


def load(path: Path) -> list[Measurement]:
    try:
        return [Measurement(**one) for one in json.loads(path.read_text())["measurements"]]
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is not a file that speed_table.py saved: {error!r}") from error
