"""Runs the built command in a scratch folder, as a user would."""

import contextlib
import os
import pty
import subprocess
import tempfile
import unittest
from pathlib import Path

COMMAND = os.environ["WAVEKILN_COMMAND"]
BUILT = os.environ["WAVEKILN_BUILT"].split(",")
# The quickest device that every machine with this build has.
HOST_DEVICE = "cpu" if "cpu" in BUILT else "simulated"
# For each back end, the variable that names its driver, and a file that does not exist.
ABSENT = {
    "cuda": ("WAVEKILN_CUDA_DRIVER", "/absent/libcuda.so.1"),
    "hip": ("WAVEKILN_HIP_RUNTIME", "/absent/libamdhip64.so.6"),
    "metal": ("WAVEKILN_METAL_LIBRARY", "/absent/libmetal.so"),
    "tpu": ("WAVEKILN_PJRT_PLUGIN", "/absent/libtpu.so"),
    "fpga": ("WAVEKILN_VERILATOR", "/absent/verilator"),
    "vulkan": ("WAVEKILN_VULKAN_LOADER", "/absent/libvulkan.so.1"),
    "webgpu": ("WAVEKILN_WGPU", "/absent/libwgpu_native.so"),
    **dict.fromkeys(["opengl", "opengles", "webgl2"], ("WAVEKILN_EGL", "/absent/libEGL.so.1")),
}
NO_DRIVERS = dict(ABSENT.values())


class CommandTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def wavekiln(self, line, status=0, env=None, **streams):
        """Takes a list of words, or one string of them. Gives stdout's bytes and stderr's text."""
        words = line.split() if isinstance(line, str) else line
        done = subprocess.run(
            [COMMAND, *words],
            cwd=self.folder,
            env={**os.environ, "WAVEKILN_DEVICE": "", "WAVEKILN_LOG": "", **(env or {})},
            timeout=300,
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams},
        )
        messages = (done.stderr or b"").decode(errors="replace")
        self.assertEqual(done.returncode, status, messages)
        return done.stdout, messages

    def refused(self, line, status, *words, **options):
        """The command must fail with no result, and its message must hold all the words."""
        output, messages = self.wavekiln(line, status, **options)
        self.assertFalse(output)
        for word in words:
            self.assertIn(word, messages)

    def on_terminal(self, stream, line, status=0):
        """What the command writes to `stream` when that is a terminal. It must be short."""
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        try:
            self.wavekiln(line, status, **{stream: theirs})
        finally:
            os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError):  # Linux reports the end as an error.
            while chunk := os.read(ours, 4096):
                shown += chunk
        return shown
