"""Work that outlives its device.

The library's log is hidden from the garbage collector, so it refers to Python's objects only
weakly: a step or a listener may then refer to its own dispatcher without keeping it for ever.
"""

from __future__ import annotations

import copy
import math
import weakref
from array import array
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, overload

from wavekiln import _native
from wavekiln._error import Error
from wavekiln._native import Device, Tensor

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from wavekiln._dtype import DType, DTypeLike
    from wavekiln._native import _Data, _Shape
    from wavekiln._records import DeviceHealth, DeviceInfo, DispatcherStatistics, DispatchEvent


class ManagedTensor:
    """A tensor that belongs to a dispatcher. An operation on it is a step of that dispatcher."""

    def __init__(self, dispatcher: Dispatcher, core: _native._Managed) -> None:
        self.dispatcher = dispatcher
        self._core = core

    @property
    def dtype(self) -> DType:
        return self._core.dtype

    @property
    def shape(self) -> tuple[int, ...]:
        return self._core.shape

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def numpy(self) -> NDArray[Any]:
        """Waits for the steps so far, and copies to the host."""
        return self._core.read(False)

    def committed(self) -> NDArray[Any]:
        """What it held at the last commit, or when it was made. This needs no device."""
        return self._core.read(True)

    def copy_from(self, source: _Data) -> None:
        """Replaces the contents, as one more step."""
        self._core.write(source)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        from wavekiln._host import as_array  # It imports NumPy.

        return as_array(self, dtype, copy)

    def __repr__(self) -> str:
        return f"<wavekiln.ManagedTensor of shape {self.shape}, {self.dtype}>"

    def _operation(self, name: str, operands: Sequence[object], options: dict[str, object]) -> Any:
        operation = getattr(_native, name)
        return self.dispatcher.call(lambda _, *a, **k: operation(*a, **k), *operands, **options)


class _Slot(int):
    """In a logged step's arguments, the place of a managed tensor among the others."""


def _replace(value: Any, change: Callable[[Any], Any]) -> Any:
    """Copies lists, tuples and dictionaries, each as its own class, and changes what is in them."""
    if isinstance(value, list | dict):
        copied = copy.copy(value)
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            copied[key] = _replace(item, change)
        return copied
    if type(value) is tuple:
        return tuple(_replace(item, change) for item in value)
    if isinstance(value, tuple) and hasattr(value, "_make"):  # A named tuple.
        return value._make(_replace(item, change) for item in value)
    return change(value)


class _Step:
    """A call, with a copy of its arguments. It holds no managed tensor, so those can be dropped."""

    def __init__(self, work: Callable[..., object], arguments: Any) -> None:
        self.work = work
        self.arguments = arguments
        self.result: _Slot | bool = False  # One of its arguments, or whether it gave a tensor.

    def run(self, device: Device, live: Sequence[Tensor]) -> Tensor | None:
        positional, named = _replace(self.arguments, lambda a: live[a] if type(a) is _Slot else a)
        given = self.work(device, *positional, **named)
        if given is not None and not isinstance(given, Tensor):
            raise TypeError(f"a step gives a Tensor or None, not {type(given).__name__}")
        places = (_Slot(place) for place, tensor in enumerate(live) if tensor is given)
        self.result = next(places, given is not None)
        return given if self.result is True else None


class _LogEntry:
    """What the log holds of a step. The dispatcher keeps the step for as long as this lives."""

    def __init__(self, dispatcher: Dispatcher, step: _Step) -> None:
        self._dispatcher = weakref.ref(dispatcher)
        self._step = weakref.ref(step)
        dispatcher._steps.add(step)

    def __call__(self, device: Device, live: Sequence[Tensor]) -> Tensor | None:
        step = self._step()
        if step is None:
            raise Error("invalid_argument", "the dispatcher has been collected")
        return step.run(device, live)

    def __del__(self) -> None:
        if (dispatcher := self._dispatcher()) and (step := self._step()):
            dispatcher._steps.discard(step)


class Dispatcher:
    """Logs each step since the last commit, and after a failure repeats them on the next device.

    `spec` names devices in order of preference. Times are in seconds. Any thread may use it.
    """

    def __init__(
        self,
        spec: str | None = None,
        *,
        tries: int = 3,
        first_delay: float = 0.1,
        max_failures: int = 3,
        failure_window: float = 30.0,
        cool_down: float = 60.0,
        on_event: Callable[[DispatchEvent], object] | None = None,
    ) -> None:
        if on_event is not None and not callable(on_event):  # Or only a failure would show it.
            raise TypeError(f"on_event takes a callable, not {type(on_event).__name__}")
        self._steps: set[_Step] = set()
        self._on_event = on_event
        owner = weakref.ref(self)

        def tell(event: DispatchEvent) -> None:
            if (dispatcher := owner()) and dispatcher._on_event is not None:
                dispatcher._on_event(event)

        listener = None if on_event is None else tell
        self._core = _native._Dispatcher(
            spec or "", tries, first_delay, max_failures, failure_window, cool_down, listener
        )

    def constant(self, data: _Data, dtype: DTypeLike | None = None) -> ManagedTensor:
        """Data that no step may write. The host keeps its copy."""
        return ManagedTensor(self, self._core.manage(data, dtype, True))

    def checkpointed(self, data: _Data, dtype: DTypeLike | None = None) -> ManagedTensor:
        """Data that each commit saves, if a step may have changed it."""
        return ManagedTensor(self, self._core.manage(data, dtype, False))

    def scratch(self, shape: _Shape, dtype: DTypeLike = "f32") -> ManagedTensor:
        """Data that is never saved. It holds zeros at first, and again after each commit."""
        return ManagedTensor(self, self._core.scratch(shape, dtype))

    @overload
    def call(
        self, work: Callable[..., Tensor], /, *args: object, **kwargs: object
    ) -> ManagedTensor: ...
    @overload
    def call(self, work: Callable[..., None], /, *args: object, **kwargs: object) -> None: ...
    def call(
        self, work: Callable[..., Tensor | None], /, *args: object, **kwargs: object
    ) -> ManagedTensor | None:
        """A step that calls `work(device, *args, **kwargs)`, now and perhaps again later.

        Each managed argument has become a `Tensor`, in lists, tuples and dictionaries too. A new
        tensor that it gives comes back as a checkpointed one, and one of its arguments as that.
        """
        managed: list[ManagedTensor] = []

        def logged(value: object) -> object:
            if isinstance(value, Tensor):
                raise Error(
                    "invalid_argument", "a dispatcher takes its own tensors, not a device's"
                )
            if isinstance(value, ManagedTensor):
                managed.append(value)
                return _Slot(len(managed) - 1)
            is_array = hasattr(type(value), "__dlpack__") or isinstance(value, array | bytearray)
            return copy.deepcopy(value) if is_array else value

        step = _Step(work, _replace((args, kwargs), logged))
        cores = tuple(tensor._core for tensor in managed)
        core = self._core.step(_LogEntry(self, step), cores)
        if isinstance(step.result, _Slot):
            return managed[step.result]
        return ManagedTensor(self, core) if step.result else None

    def commit(self) -> None:
        """Waits, saves all checkpointed data or none of it, and empties the log."""
        self._core.commit()

    def roll_back(self) -> None:
        """Drops the steps since the last commit, and with them the tensors that they gave."""
        self._core.roll_back()

    def synchronize(self) -> None:
        """Waits for the steps so far, and saves nothing."""
        self._core.synchronize()

    def prepare(self, work: Callable[[Device], object]) -> None:
        """Does `Device.prepare` on the device that has the work."""
        self._core.prepare(work)

    def device_info(self) -> DeviceInfo:
        """The device that has the work now, or that had it last."""
        return self._core.device_info()

    def health(self) -> tuple[DeviceHealth, ...]:
        """In order of preference."""
        return self._core.health()

    def statistics(self) -> DispatcherStatistics:
        return self._core.statistics()
