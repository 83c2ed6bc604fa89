"""Asks an operator's built host code one question at a time, each in a process of its own."""

import json
import os
import re
import shutil
import signal
import struct
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from npuviz.hosts import figures
from npuviz.hosts.operators.host_build import Built
from npuviz.targets import Target
from npuviz.util.errors import HostError

_SUBJECTS = {
    "definitions": "the OpDef",
    "types": "the type inference",
    "shapes": "the shape inference",
    "tiling": "the tiling function",
}
_CAUSES: dict[int, str] = {
    signal.SIGSEGV: "a bad pointer",
    signal.SIGFPE: "an integer division by zero",
    signal.SIGABRT: "a failed assertion or an exception",
    signal.SIGXFSZ: "more than 64 MiB of output",
}
_MAX_PRINTED_BYTES, _MAX_QUOTED_LINES = 1 << 16, 12


class Tensor(NamedTuple):
    """An operand as host code sees it. Its type and its format are the vendor's numbers."""

    name: str
    type: int
    format: int
    shape: tuple[int, ...]
    values: bytes | None = None


class Node(NamedTuple):
    """One launch. An operand has one tensor, or none if it is left out, or several if it is a list."""

    name: str
    inputs: Sequence[Sequence[Tensor]]
    outputs: Sequence[Sequence[Tensor]]
    attributes: Sequence[bytes]


@dataclass(frozen=True)
class HostProgram:
    built: Built
    target: Target
    max_seconds: float

    def ask(self, question: str, node: Node | None = None) -> dict[str, Any]:
        """Give the answer of driver/main.cpp, and print what the host code printed."""
        subject = _SUBJECTS[question] + (f" of {node.name}" if node else "")
        with tempfile.TemporaryDirectory(prefix="npuviz-") as name:
            request, reply, log = (Path(name, part) for part in ("request", "reply", "log"))
            request.write_bytes(b"".join(map(_packed, self._request(question, node))))
            reply.touch()
            status = self._run([self.built.program, request, reply], log)
            printed, replied = _end_of(log), reply.read_text("utf-8", "surrogateescape")
        if status != 0 or not replied:
            raise HostError(f"{subject} {self._failure(status, replied)}{_quoted(printed)}")
        answer: dict[str, Any] = json.loads(replied)
        if answer.get("failed"):
            raise HostError(f"{subject} returns a failure for these inputs and attributes{_quoted(printed)}")
        print(printed, end="")
        return answer

    def _request(self, question: str, node: Node | None) -> Iterator[int | str | bytes]:
        chip = figures.chip_figures(self.target)
        yield from (question, figures.soc_name(self.target), len(chip))
        for figure in chip.items():
            yield from figure
        if node is None:
            return
        yield node.name
        for operands in (node.inputs, node.outputs):
            yield len(operands)
            for tensors in operands:
                yield len(tensors)
                for tensor in tensors:
                    yield tensor.name
                    yield from (tensor.type, tensor.format, len(tensor.shape), *tensor.shape)
                    yield from (tensor.values is not None, tensor.values or b"")
        yield len(node.attributes)
        yield from node.attributes

    def _run(self, command: Sequence[Path], log: Path) -> int | None:
        """Give its status, or None if its time ran out."""
        with log.open("wb") as file:
            try:
                process = subprocess.Popen(
                    command, stdin=subprocess.DEVNULL, stdout=file, stderr=file, start_new_session=True
                )
            except OSError as error:
                raise HostError(f"cannot start the operator's host code, {command[0]}: {error.strerror}") from None
        try:
            return process.wait(self.max_seconds)
        except subprocess.TimeoutExpired:
            return None
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def _failure(self, status: int | None, replied: str) -> str:
        if status is None:
            return (
                f"did not finish in {self.max_seconds:g} seconds; "
                "look for an endless loop, or pass `load_operator` a larger `max_host_seconds`"
            )
        if status >= 0:
            return f"ended its process, with status {status}"
        cause = f", from {_CAUSES[-status]}" if -status in _CAUSES else ""
        return f"crashed{self._place(replied.split()[1:])}{cause} ({signal.strsignal(-status)})"

    def _place(self, addresses: Sequence[str]) -> str:
        """Find the innermost line of the user's in a crash's stack. addr2line comes with the system's linker."""
        if not addresses or not shutil.which("addr2line"):
            return ""
        # A caller's address is that of the instruction after its call, and the fault's is its own.
        near = [hex(int(address, 0) - back) for address in addresses for back in (1, 0)]
        command = ["addr2line", "-e", str(self.built.program), *near]
        places = os.fsdecode(subprocess.run(command, capture_output=True).stdout)
        for file, line in re.findall(r"^(.+):([1-9]\d*)", places, re.MULTILINE):
            if Path(file).resolve() in self.built.texts:
                return f" at {file}:{line}"
        return ""


def _packed(value: int | str | bytes) -> bytes:
    if isinstance(value, int):
        return struct.pack("=q", value)
    data = value.encode(errors="surrogateescape") if isinstance(value, str) else value
    return _packed(len(data)) + data


def _end_of(log: Path) -> str:
    with log.open("rb") as file:
        skipped = file.seek(max(0, log.stat().st_size - _MAX_PRINTED_BYTES))
        return "..." * bool(skipped) + file.read().decode(errors="replace")


def _quoted(printed: str) -> str:
    lines = printed.splitlines()[-_MAX_QUOTED_LINES:]
    return "".join(["; it last printed:" * bool(lines), *(f"\n  {line[:300]}" for line in lines)])
