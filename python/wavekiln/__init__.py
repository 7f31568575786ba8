"""Wavekiln for Python: the clients of `wavekiln input`, a virtual mouse and keyboard."""

from wavekiln._error import Error
from wavekiln._input import Button, KeyboardClient, MouseClient

__all__ = ["Button", "Error", "KeyboardClient", "MouseClient"]
