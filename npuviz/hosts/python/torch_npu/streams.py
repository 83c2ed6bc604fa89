"""Streams and events, over ACL's."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref, c_float, c_void_p
from functools import cache

import torch

from .acl import check, library

_chosen = threading.local()


class Stream:
    def __init__(self, device: object = None, priority: int = 0, **_: object) -> None:
        self.device = torch.device("npu", 0)
        self._as_parameter_ = c_void_p()  # what ctypes passes for it
        check(library.aclrtCreateStream(byref(self._as_parameter_)))

    @property
    def npu_stream(self) -> int:
        return self._as_parameter_.value or 0

    def synchronize(self) -> None:
        check(library.aclrtSynchronizeStream(self))

    def query(self) -> bool:
        self.synchronize()
        return True

    def record_event(self, event: "Event | None" = None) -> "Event":
        event = event or Event()
        event.record(self)
        return event

    def wait_event(self, event: "Event") -> None:
        event.wait(self)

    def wait_stream(self, stream: "Stream") -> None:
        self.wait_event(stream.record_event())


class Event:
    def __init__(self, enable_timing: bool = False, blocking: bool = False, interprocess: bool = False) -> None:
        self._as_parameter_ = c_void_p()
        check(library.aclrtCreateEvent(byref(self._as_parameter_)))

    def record(self, stream: Stream | None = None) -> None:
        check(library.aclrtRecordEvent(self, stream or current_stream()))

    def wait(self, stream: Stream | None = None) -> None:
        check(library.aclrtStreamWaitEvent(stream or current_stream(), self))

    def synchronize(self) -> None:
        check(library.aclrtSynchronizeEvent(self))

    def query(self) -> bool:
        self.synchronize()
        return True

    def elapsed_time(self, end_event: "Event") -> float:
        milliseconds = c_float()
        check(library.aclrtEventElapsedTime(byref(milliseconds), self, end_event))
        return milliseconds.value


@cache
def _default_stream() -> Stream:
    return Stream()


def default_stream(device: object = None) -> Stream:
    return _default_stream()


def current_stream(device: object = None) -> Stream:
    return getattr(_chosen, "stream", None) or _default_stream()


def set_stream(stream: Stream) -> None:
    _chosen.stream = stream


@contextmanager
def stream(chosen: Stream | None) -> Iterator[None]:
    before = current_stream()
    set_stream(chosen or before)
    try:
        yield
    finally:
        set_stream(before)
