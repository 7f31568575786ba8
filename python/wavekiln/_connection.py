"""A connection to one socket of `wavekiln input`: a line of JSON out, and a line back."""

import contextlib
import json
import os
import socket
import struct
import threading
import time
from pathlib import Path
from typing import Any

from wavekiln._error import Error

PROTOCOL = 1


def usual_folder() -> Path:
    """The server has the same rule."""
    if given := os.environ.get("WAVEKILN_INPUT_DIR"):
        return Path(given)
    if runtime := os.environ.get("XDG_RUNTIME_DIR"):
        return Path(runtime, "wavekiln-input")
    return Path(f"/tmp/wavekiln-input-{os.geteuid()}")


def connect(path: Path, wait: float, timeout: float | None) -> socket.socket:
    deadline = time.monotonic() + wait
    while True:
        attempt = socket.socket(socket.AF_UNIX)
        try:
            attempt.settimeout(timeout)
            attempt.connect(str(path))
        except OSError as error:
            attempt.close()
            absent = isinstance(error, FileNotFoundError | ConnectionRefusedError)
            if not absent or time.monotonic() >= deadline:
                reason = "nothing serves it; start `wavekiln input`" if absent else error
                raise Error("unavailable", f"cannot connect to {path}: {reason}") from error
            time.sleep(0.02)
        else:
            return attempt


class Connection:
    def __init__(self, path: Path, wait: float, timeout: float | None) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._socket = connect(path, wait, timeout)
        self._lines = self._socket.makefile("rb")
        try:
            # What is typed may be a secret, and anyone can make a folder in /tmp.
            peer = self._socket.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
            if (user := struct.unpack("iII", peer)[1]) != os.geteuid():
                raise Error("unavailable", f"{path} is served by user {user}, not by you")
            self.greeting = self._exchange(b"")
            if (spoken := self.greeting.get("protocol")) != PROTOCOL:
                message = f"{path} speaks protocol {spoken}, and this package {PROTOCOL}"
                raise Error("unsupported", message)
        except BaseException:
            self._drop()
            raise

    @property
    def closed(self) -> bool:
        return self._lines.closed

    def ask(self, op: str, **members: object) -> dict[str, Any]:
        return self._exchange(json.dumps({"op": op, **members}).encode() + b"\n")

    def close(self) -> None:
        with self._lock:
            if self.closed:
                return
            try:
                with contextlib.suppress(OSError):
                    self._socket.shutdown(socket.SHUT_WR)
                    self._lines.read()  # The server hangs up once it has released all.
            finally:
                self._drop()

    def _drop(self) -> None:
        self._lines.close()
        self._socket.close()

    def _exchange(self, request: bytes) -> dict[str, Any]:
        with self._lock:
            if self.closed:
                raise Error("unavailable", f"the connection to {self._path} is closed")
            try:
                if request:
                    self._socket.sendall(request, socket.MSG_NOSIGNAL)
                if not (line := self._lines.readline()):
                    raise ConnectionError("the server has ended")
                if not isinstance(reply := json.loads(line), dict):
                    raise ValueError("the reply is no JSON object")
            except BaseException as error:
                self._drop()  # A late reply would be taken for that to the next request.
                if isinstance(error, OSError | ValueError):
                    raise Error("unavailable", f"lost {self._path}: {error}") from error
                raise
        if "error" in reply:
            raise Error(reply["error"], reply["message"])
        return reply
