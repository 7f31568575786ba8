"""PyTorch's side of the speed table, for cases as `wavekiln bench --ask-peer` names them.

The calls are those of gpu_peers.py: a CUDA graph of several, which take turns among sets of inputs.
"""

import time
from collections.abc import Callable
from typing import Any

import torch
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

Call = Callable[[int], object]  # Takes the number of the set of inputs.
TYPES = {
    "f32": torch.float32,
    "bf16": torch.bfloat16,
    "f16": torch.float16,
    "f8e4m3": torch.float8_e4m3fn,
    "i8": torch.int8,
}
PYTORCH = f"PyTorch {torch.__version__.split('+')[0]}"


class Peer:
    def __init__(self, case: str, calls: int, sets: int, device: dict[str, Any]) -> None:
        """`device` is as `wavekiln devices --json` describes it."""
        self.operation, kind, size, *self.options = case.split(":")
        self.kind = TYPES[kind]
        self.size = [int(side) for side in size.split("x")]
        self.sets = sets
        self.on_gpu = device["backend"] == "cuda"
        self.device = device["id"] if self.on_gpu else "cpu"
        self.name = PYTORCH
        if self.on_gpu:
            torch.cuda.set_device(self.device)
            torch.cuda.empty_cache()
        else:
            torch.set_num_threads(device["compute_units"])
            self.name += f" (threads: {torch.get_num_threads()})"
        # A graph does not keep its inputs alive; the call does.
        self.call = self.make_call()
        self.lap = self.record(calls) if self.on_gpu else lambda: self.call(0)

    def inputs(self, *shape: int) -> list[Any]:
        if self.kind == torch.int8:
            whole = torch.randint(-128, 128, shape, device=self.device, dtype=self.kind)
        else:
            whole = torch.randn(*shape, device=self.device).to(self.kind)
        return [whole, *(whole.clone() for _ in range(self.sets - 1))]

    def make_call(self) -> Call:
        if self.operation == "matmul":
            return self.matmul()
        if self.operation == "attention":
            return self.attention()
        if self.operation in ("softmax", "rms_norm"):
            return self.compiled()
        x, y = self.inputs(*self.size), self.inputs(*self.size)
        out = torch.empty_like(x[0])
        calls: dict[str, Call] = {
            "copy": lambda i: out.copy_(x[i]),
            "add": lambda i: torch.add(x[i], y[i], out=out),
            "saxpy": lambda i: y[i].add_(x[i], alpha=2),
            "gelu": lambda i: functional.gelu(x[i]),
            "sum": lambda i: x[i].sum(),
            "dot": lambda i: x[i] @ y[i],
            "cumsum": lambda i: torch.cumsum(x[i], -1, out=out),
        }
        return calls[self.operation]

    def matmul(self) -> Call:
        m, n, k = self.size
        a = self.inputs(m, k)
        transposed = "transpose_b" in self.options
        b = [one.T for one in self.inputs(n, k)] if transposed else self.inputs(k, n)
        if self.kind.itemsize > 1:
            out = torch.empty(m, n, device=self.device, dtype=self.kind)
            return lambda i: torch.mm(a[i], b[i], out=out)
        self.name = f"cuBLASLt through {PYTORCH}"
        if self.kind == torch.int8:
            return lambda i: torch._int_mm(a[i], b[i])
        one = torch.ones((), device=self.device)
        return lambda i: torch._scaled_mm(a[i], b[i], one, one, out_dtype=torch.bfloat16)

    def attention(self) -> Call:
        q, k, v = (self.inputs(*self.size) for _ in range(3))
        version = torch.backends.cudnn.version()
        self.name = f"cuDNN {version // 10000}.{version // 100 % 100} through {PYTORCH}"

        def call(i: int) -> object:
            with sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
                causal = "causal" in self.options
                return functional.scaled_dot_product_attention(q[i], k[i], v[i], is_causal=causal)

        return call

    def compiled(self) -> Call:
        x, weight = self.inputs(*self.size), self.inputs(self.size[-1])
        self.name = f"torch.compile of {PYTORCH}"
        # It would quietly stop compiling after a few shapes.
        torch.compiler.reset()
        if self.operation == "softmax":
            softmax = torch.compile(lambda t: t.softmax(-1), dynamic=False)
            return lambda i: softmax(x[i])
        norm = torch.compile(lambda t, g: functional.rms_norm(t, (t.shape[-1],), g), dynamic=False)
        return lambda i: norm(x[i], weight[i])

    def record(self, calls: int) -> Callable[[], object]:
        torch.cuda.synchronize()
        with torch.cuda.stream(torch.cuda.Stream()):
            for i in range(3):
                self.call(i % self.sets)
        torch.cuda.synchronize()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            for i in range(calls):
                self.call(i % self.sets)
        return lambda: graph.replay()

    def seconds(self, laps: int) -> float:
        if not self.on_gpu:
            started = time.perf_counter()
            for _ in range(laps):
                self.lap()
            return time.perf_counter() - started
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        for _ in range(laps):
            self.lap()
        end.record()
        end.synchronize()
        return float(start.elapsed_time(end)) / 1e3


def lack(backend: str) -> str:
    """Why PyTorch cannot be the peer of this back end, if it cannot."""
    if backend == "cuda" and not torch.cuda.is_available():
        return "this PyTorch cannot use the GPU"
    return ""
