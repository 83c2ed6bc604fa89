"""The stand-ins of `npuviz run`, inside this very process."""

import importlib
import importlib.util
import os
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager

from npuviz.api.device import Device, state_of
from npuviz.util.errors import ArgumentError, UnsupportedError

_active = threading.Lock()


@contextmanager
def hosting(device: Device) -> Iterator[Device]:
    """Let the code in a `with` block use `torch_npu`, `bisheng` and ACL, on this device.

    Each launch is added to `device.runs`, and each cause of an error or a warning is printed once. Commands that the
    block starts use the device too. Afterwards the stand-ins are gone.
    """
    from npuviz.hosts import toolkit  # loads wasmtime
    from npuviz.hosts.report import Report
    from npuviz.hosts.requests import Hosting
    from npuviz.hosts.server import Server

    if not isinstance(device, Device):
        raise ArgumentError(f"hosting needs an npuviz.Device, not {type(device).__name__}")
    if sys.platform != "linux":
        raise UnsupportedError("hosting needs Linux, as the vendor's toolkit does")
    with ExitStack() as stack:
        if not _active.acquire(blocking=False):
            raise ArgumentError("a device is being hosted already; one `with npuviz.hosting` cannot lie inside another")
        stack.callback(_active.release)
        if "torch_npu" in sys.modules or importlib.util.find_spec("torch_npu"):
            raise UnsupportedError("this Python has a torch_npu of its own, which stays; use `npuviz run` instead")
        state = state_of(device)
        server = stack.enter_context(closing(Server(Hosting(state, Report(host_findings=state.host_findings)))))
        stack.enter_context(_environment(toolkit.environment(server.path, state.target.name, (), os.environ)))

        def serve() -> None:
            try:
                server.serve()
            finally:
                server.hang_up()

        thread = threading.Thread(target=serve, daemon=True)
        thread.start()
        stack.callback(thread.join)
        stack.callback(server.stop)
        stack.enter_context(_torch_npu(str(toolkit.home() / toolkit.PYTHON)))
        yield device


@contextmanager
def _environment(changes: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in changes}
    os.environ.update(changes)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


@contextmanager
def _torch_npu(folder: str) -> Iterator[None]:
    sys.path.insert(0, folder)
    try:
        if "torch" in sys.modules:  # else PyTorch will load it by itself
            importlib.import_module("torch_npu")
        yield
    finally:
        sys.path.remove(folder)
        if "torch_npu" in sys.modules:
            sys.modules["torch_npu"].backend.uninstall()
        for name in [name for name in sys.modules if name.partition(".")[0] == "torch_npu"]:
            del sys.modules[name]
