"""Starts `wavekiln input` where it can reach no real desktop: on a mock, or on a test's Xvfb."""

import contextlib
import os
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from wavekiln import Error

COMMAND = os.environ["WAVEKILN_COMMAND"]


def stop(process):
    process.terminate()
    process.communicate(timeout=60)


def eventually(holds):
    deadline = time.monotonic() + 20
    while not holds() and time.monotonic() < deadline:
        time.sleep(0.01)


class ServingTest(unittest.TestCase):
    def setUp(self):
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.folder = self.scratch / "sockets"
        self.uinput = self.scratch / "uinput"  # Absent, unless `mock` is called.
        self.env = {"WAVEKILN_INPUT_DIR": str(self.folder)}

    def mock(self):
        self.uinput.touch()
        self.env["LD_PRELOAD"] = os.environ["MOCK_UINPUT"]

    def start(self, *words):
        server = subprocess.Popen(
            [COMMAND, "input", "--uinput", self.uinput, *words],
            env=self.env,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.addCleanup(lambda: server.stderr.closed or stop(server))
        return server

    def serve(self, *words):
        server = self.start(*words)
        if (line := server.stdout.readline()) != f"{self.folder}\n":
            self.fail(line or server.stderr.read())
        return server

    def ends(self, server, status, *words):
        _, messages = server.communicate(timeout=60)
        self.assertEqual(server.returncode, status, messages)
        for word in words:
            self.assertIn(word, messages)

    def reported(self):
        """What has passed the mock: a device's name, and an event's type, code and value."""
        rows = [line.split(",") for line in self.uinput.read_text().splitlines()]
        return [(name.split()[-1], *map(int, numbers)) for name, *numbers in rows]

    @contextlib.contextmanager
    def refused(self, code, words):
        with self.assertRaises(Error) as caught:
            yield
        self.assertEqual(caught.exception.code, code, caught.exception)
        self.assertIn(words, str(caught.exception))
