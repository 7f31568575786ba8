"""A virtual mouse and keyboard. A call returns once the server has made its events."""

import contextlib
import math
import operator
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar, Literal, Self, TypeAlias

from wavekiln._connection import Connection, usual_folder
from wavekiln._error import Error

Button: TypeAlias = Literal["left", "middle", "right", "back", "forward"]

_MOST_CHARACTERS = 256  # In one request.
_DRAG_STEP_SECONDS = 0.01


def _integer(name: str, value: int) -> int:
    """NumPy's integers too."""
    try:
        return operator.index(value)
    except TypeError:
        raise Error("invalid_argument", f"{name} must be an integer, not {value!r}") from None


def _check_seconds(name: str, value: float) -> None:
    if not 0 <= value < math.inf:
        raise Error("invalid_argument", f"{name} must be 0 or more seconds, not {value!r}")


class _Client:
    _device: ClassVar[str]

    def __init__(
        self,
        folder: str | os.PathLike[str] | None = None,
        *,
        wait: float = 0.0,
        timeout: float | None = 30.0,
    ) -> None:
        """Connects to `wavekiln input`.

        `folder` is the server's --dir. `wait` is how many seconds a server may take to appear, and
        `timeout` how many it may take to reply.
        """
        _check_seconds("wait", wait)
        if timeout is not None:
            _check_seconds("timeout", timeout)
        path = Path(usual_folder() if folder is None else folder, f"{self._device}.sock")
        self._connection = Connection(path, wait, timeout)

    @property
    def backend(self) -> str:
        """How the server makes events: "uinput" or "xtest"."""
        return str(self._connection.greeting["backend"])

    def close(self) -> None:
        """Releases all that this client holds, and disconnects. It may be called again."""
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @contextlib.contextmanager
    def _holding(self, **what: object) -> Iterator[None]:
        self._connection.ask("down", **what)
        try:
            yield
        finally:
            if not self._connection.closed:
                self._connection.ask("up", **what)


class MouseClient(_Client):
    """Coordinates are pixels from the screen's top left corner, x to the right and y down."""

    _device = "mouse"

    def move(self, x: int, y: int) -> None:
        """Puts the pointer at a place, which must be on the screen."""
        self._connection.ask("move", x=_integer("x", x), y=_integer("y", y))

    def move_by(self, dx: int, dy: int) -> None:
        """Moves the pointer from where it is. It stops at the screen's edges."""
        self._connection.ask("move_by", dx=_integer("dx", dx), dy=_integer("dy", dy))

    def click(
        self, button: Button = "left", *, at: tuple[int, int] | None = None, count: int = 1
    ) -> None:
        """Presses and releases a button `count` times, after moving to `at` if that is given."""
        if _integer("count", count) < 1:
            raise Error("invalid_argument", f"count must be 1 or more, not {count}")
        if at is not None:
            self.move(*at)
        for _ in range(count):
            self.button_down(button)
            self.button_up(button)

    def button_down(self, button: Button = "left") -> None:
        """Holds a button until `button_up`, or until this client goes."""
        self._connection.ask("down", button=button)

    def button_up(self, button: Button = "left") -> None:
        """Releases a button that this client holds."""
        self._connection.ask("up", button=button)

    def hold(self, button: Button = "left") -> contextlib.AbstractContextManager[None]:
        """Holds a button throughout a `with` block."""
        return self._holding(button=button)

    def drag(
        self,
        start: tuple[int, int],
        end: tuple[int, int],
        *,
        button: Button = "left",
        duration: float = 0.2,
    ) -> None:
        """Presses at `start`, moves in a straight line for `duration` seconds, and releases."""
        _check_seconds("duration", duration)
        width, height = self.screen_size()
        (x0, y0), (x1, y1) = start, (_integer("x", end[0]), _integer("y", end[1]))
        if not (0 <= x1 < width and 0 <= y1 < height):  # Or it would drop halfway.
            raise Error("invalid_argument", f"{end} is outside the screen of {width}x{height}")
        # Programs start a drag at one motion, and look for its target at a later one.
        steps = max(2, round(duration / _DRAG_STEP_SECONDS))
        self.move(x0, y0)
        with self.hold(button):
            for step in range(1, steps + 1):
                self.move(
                    round(x0 + (x1 - x0) * step / steps), round(y0 + (y1 - y0) * step / steps)
                )
                time.sleep(duration / steps)

    def scroll(self, *, dx: int = 0, dy: int = 0) -> None:
        """Turns the wheel by notches: a positive `dy` is down, and a positive `dx` to the right."""
        self._connection.ask("scroll", dx=_integer("dx", dx), dy=_integer("dy", dy))

    def position(self) -> tuple[int, int]:
        """Where the pointer is. uinput cannot tell."""
        reply = self._connection.ask("position")
        return reply["x"], reply["y"]

    def screen_size(self) -> tuple[int, int]:
        """The width and the height."""
        reply = self._connection.ask("screen_size")
        return reply["width"], reply["height"]


class KeyboardClient(_Client):
    """A key is a name, such as "enter", "ctrl" or "f5", or one character.

    A character stands for the key that makes it in the desktop's layout, with Shift or AltGr if it
    needs them.
    """

    _device = "keyboard"

    def key_tap(self, *keys: str) -> None:
        """Presses keys in order and releases them in reverse: `key_tap("ctrl", "c")`."""
        self._connection.ask("tap", keys=keys)

    def key_down(self, *keys: str) -> None:
        """Presses keys in order, and holds each until `key_up`, or until this client goes."""
        self._connection.ask("down", keys=keys)

    def key_up(self, *keys: str) -> None:
        """Releases keys that this client holds, in reverse order."""
        self._connection.ask("up", keys=keys)

    def hold(self, *keys: str) -> contextlib.AbstractContextManager[None]:
        """Holds keys throughout a `with` block."""
        return self._holding(keys=keys)

    def type(self, text: str, *, interval: float = 0.0) -> None:
        """Types text, with `interval` seconds between characters.

        A line's end is the enter key, and a tab the tab key. If the back end has no way to make one
        of the characters, none is typed.
        """
        _check_seconds("interval", interval)
        text = text.replace("\r\n", "\n")
        for first in range(0, len(text), _MOST_CHARACTERS):
            self._connection.ask("check", text=text[first : first + _MOST_CHARACTERS])
        length = 1 if interval else _MOST_CHARACTERS
        for first in range(0, len(text), length):
            if first:
                time.sleep(interval)
            self._connection.ask("type", text=text[first : first + length])
