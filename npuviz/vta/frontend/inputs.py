"""Reads the user's streams, buffers and vta_config.json."""

import json
import os
from collections.abc import Mapping
from dataclasses import fields
from typing import TypeAlias

import numpy as np

from npuviz.util.errors import ArgumentError, SourceError, UnsupportedError, errors_in
from npuviz.util.files import as_path
from npuviz.util.numbers import whole_number
from npuviz.util.text import decode
from npuviz.vta.chip import Config, srams

ConfigLike: TypeAlias = Mapping[str, object] | str | os.PathLike[str] | None

MAX_STREAM_BYTES = 16 << 20
_MAX_CONFIG_BYTES = 1 << 20
_MAX_LOG = 26  # of a buffer's bytes: far beyond any FPGA's block RAM


def read(path: object, what: str, max_bytes: int) -> bytes:
    file = as_path(path)
    try:
        if file.exists() and not file.is_file():
            raise SourceError(
                f"cannot read {what} {file}: it is {'a folder' if file.is_dir() else 'not a regular file'}"
            )
        if (size_bytes := file.stat().st_size) > max_bytes:
            raise SourceError(f"cannot read {what} {file}: it has {size_bytes:,} bytes, and the limit is {max_bytes:,}")
        return file.read_bytes()
    except OSError as error:
        raise SourceError(f"cannot read {what} {file}: {error.strerror or error}") from None


def _settings(path: object) -> Mapping[str, object]:
    data = read(path, "the configuration", _MAX_CONFIG_BYTES)
    with errors_in(f"the configuration {path}"):
        text = decode(data)
    try:
        settings = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise SourceError(f"the configuration {path} is not JSON: {error}") from None
    if not isinstance(settings, dict) or not any(key.startswith("LOG_") for key in settings):
        raise SourceError(f"{path} is not a vta_config.json: it has no size such as LOG_BLOCK")
    return settings


def config_of(given: ConfigLike) -> Config:
    """Sizes that are left out have their default values, and keys that are not sizes are ignored."""
    settings = {} if given is None else given if isinstance(given, Mapping) else _settings(given)
    known = {f"LOG_{field.name.upper()}": field.name for field in fields(Config)} | {"LOG_BLOCK": "block"}
    sizes: dict[str, int] = {}
    for key, value in settings.items():
        if key in known:
            if isinstance(value, float | np.floating) and float(value).is_integer():  # some tools write 4 as 4.0
                value = int(value)
            sizes[known[key]] = whole_number(key, value, _MAX_LOG)
        elif str(key).upper().startswith("LOG_") and key not in ("LOG_BUS_WIDTH", "LOG_OUT_BUFF_SIZE"):
            raise ArgumentError(f"the configuration has an unknown size {key!r}; the sizes are {', '.join(known)}")
    block = sizes.pop("block", Config.block_in)
    config = Config(**{"block_in": block, "block_out": block, "out_width": sizes.get("inp_width", 3), **sizes})
    widths = (config.inp_width, config.wgt_width, config.out_width, config.acc_width)
    if min(widths) < 3 or max(widths) > 5 or max(widths) > config.acc_width:
        raise UnsupportedError("npuviz models only VTA widths of 8, 16 or 32 bits, with none wider than ACC's")
    for sram in srams(config).values():
        if not sram.depth:
            raise ArgumentError(
                f"the configuration's {sram.name} is too small for one {sram.element_bytes}-byte element"
            )
    return config
