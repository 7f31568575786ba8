"""Compiles and runs the stand-in plugin's programs with XLA's CPU compiler, from jaxlib.

Each message, either way, is a count of parts, and then each part's length and bytes. A request's
first part is its verb, and a reply's is an error, or empty. Descriptor 3 is the plugin's socket.
"""

import importlib
import os
import socket
import struct
import sys
from io import BufferedRWPair
from typing import Any

os.environ["JAX_PLATFORMS"] = "cpu"
os.environ["JAX_ENABLE_X64"] = "1"
os.environ["OPENBLAS_NUM_THREADS"] = "1"
# The tests' programs are many and small, so the time to compile them is what counts.
os.environ.setdefault(
    "XLA_FLAGS", "--xla_backend_optimization_level=0 --xla_cpu_parallel_codegen_split_count=1"
)
sys.path.insert(0, sys.argv[1])


class Compiler:
    """jaxlib is installed apart from the linters, so they see it as untyped."""

    def __init__(self) -> None:
        self.jax = importlib.import_module("jax")
        self.numpy = importlib.import_module("numpy")
        self.xla = importlib.import_module("jaxlib.xla_client")
        self.device = self.jax.devices("cpu")[0]
        self.programs: dict[bytes, Any] = {}

    def serve(self, verb: bytes, name: bytes, rest: list[bytes]) -> list[bytes]:
        if verb == b"compile":
            options = self.xla.CompileOptions.ParseFromString(rest[1])
            devices = self.xla.DeviceList((self.device,))
            self.programs[name] = self.device.client.compile_and_load(rest[0], devices, options)
            return []
        if verb == b"drop":
            del self.programs[name]
            return []
        # An array is its unit, in a byte, and its data. The reply says which inputs were donated.
        arrays = [self.numpy.frombuffer(part[1:], f"u{part[0]}") for part in rest]
        inputs = [self.jax.device_put(array, self.device, may_alias=False) for array in arrays]
        outputs = [self.numpy.asarray(output) for output in self.programs[name].execute(inputs)]
        donated = bytes(array.is_deleted() for array in inputs)
        return [donated, *(bytes([array.itemsize]) + array.tobytes() for array in outputs)]


def number(channel: BufferedRWPair) -> int:
    """0 once the plugin has gone."""
    return int.from_bytes(channel.read(8), "little")


def main() -> None:
    channel = socket.socket(fileno=3).makefile("rwb")
    compiler = Compiler()
    while count := number(channel):
        verb, name, *rest = (channel.read(number(channel)) for _ in range(count))
        try:
            reply = [b"", *compiler.serve(verb, name, rest)]
        except (RuntimeError, ValueError, TypeError) as error:
            reply = [repr(error).encode()]
        channel.write(struct.pack("<Q", len(reply)))
        for part in reply:
            channel.write(struct.pack("<Q", len(part)) + part)
        channel.flush()


if __name__ == "__main__":
    main()
