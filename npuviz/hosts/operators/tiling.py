"""What a tiling function decides, and the tables that show it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from npuviz.frontends import structs
from npuviz.isa.dtypes import DType, cpp_name
from npuviz.record.launch import Table

SYSTEM_WORKSPACE_BYTES = 16 << 20


class Tiling(NamedTuple):
    data: bytes
    struct: str  # the name of the host's, if it is known
    key: int
    block_dim: int
    workspace_bytes: int  # with the system's part
    needs_atomic: bool

    @classmethod
    def read(cls, fields: Mapping[str, Any]) -> "Tiling":
        # The compiler spells a plain struct's name as in "... [T = ns::Name<4>]".
        struct = re.sub(r"^.*T = |\]$", "", fields["struct"]).partition("<")[0].rpartition("::")[2]
        return cls(bytes(fields["data"]), struct, *(fields[name] for name in cls._fields[2:]))

    @property
    def has_system_workspace(self) -> bool:
        return self.workspace_bytes >= SYSTEM_WORKSPACE_BYTES

    @property
    def own_workspace_bytes(self) -> int:
        return self.workspace_bytes - SYSTEM_WORKSPACE_BYTES * self.has_system_workspace


def launch_table(operator: str, entry: str, tiling: Tiling, attributes: Mapping[str, object]) -> Table:
    workspace = f"{tiling.workspace_bytes:,} bytes"
    if tiling.has_system_workspace:
        workspace += f": 16 MiB for the system, and {tiling.own_workspace_bytes:,} for the kernel"
    rows = [("operator", operator), ("kernel", entry), ("tiling key", str(tiling.key))]
    rows += [("block_dim", str(tiling.block_dim)), ("workspace", workspace)]
    rows += [(f"attribute {name}", _spelled(value)) for name, value in attributes.items()]
    return Table("Operator", ("setting", "value"), tuple(rows))


def data_table(tiling: Tiling, known: Sequence[tuple[str, DType]]) -> Table:
    """Show the data by the kernel's struct of the host's name, or else by its only tiling struct of that size."""
    fitting = [(name, layout) for name, layout in known if layout.itemsize <= len(tiling.data)]
    named = [layout for name, layout in fitting if name.partition("<")[0] == tiling.struct]
    sized = [layout for name, layout in fitting if layout.itemsize == len(tiling.data) and "tiling" in name.lower()]
    layout = named[0] if len(set(named)) == 1 else sized[0] if len(set(sized)) == 1 else None
    rows = [] if layout is None else list(_fields("", np.frombuffer(tiling.data, layout, 1)[0]))
    for start in range(0 if layout is None else layout.itemsize, len(tiling.data), 4):
        word = tiling.data[start : start + 4]
        rows.append((f"bytes {start} to {start + len(word)}", "unknown", str(int.from_bytes(word, "little"))))
    return Table("Tiling data", ("field", "type", "value"), tuple(rows))


def _fields(path: str, value: Any) -> Iterator[tuple[str, str, str]]:
    if not structs.is_struct(value.dtype):
        yield path, cpp_name(value.dtype) + "".join(f"[{extent}]" for extent in value.shape), _spelled(value.tolist())
    elif value.ndim:
        for index, item in enumerate(value):
            yield from _fields(f"{path}[{index}]", item)
    else:
        for name in value.dtype.names:
            yield from _fields(f"{path}.{name}".removeprefix("."), value[name])


def _spelled(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_spelled, value))}]"
    if isinstance(value, float) and abs(value) <= np.finfo(np.float32).max and float(np.float32(value)) == value:
        return str(np.float32(value))  # 0.3, and not the digits of its rounding
    return repr(value)
