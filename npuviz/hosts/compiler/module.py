"""A file's kernels as its object file carries them: their source, and all that decides how it compiles."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass


@dataclass(frozen=True)
class Module:
    texts: Mapping[str, str]  # by path: the file itself first, then those of the user's that it includes
    arch: str
    macros: list[str]
    include_dirs: list[str]
    core_type: str | None  # what the compiler was asked for, if anything
    auto_sync: bool

    def packed(self) -> bytes:
        return json.dumps(asdict(self)).encode() + b"\0"

    @classmethod
    def unpacked(cls, data: bytes) -> "Module":
        return cls(**json.loads(data))
