"""The calls of our libascendcl that the stand-in makes."""

import ctypes
import os
from ctypes import POINTER, c_char_p, c_float, c_int, c_size_t, c_uint64, c_void_p
from pathlib import Path

library = ctypes.CDLL(str(Path(os.environ["ASCEND_HOME_PATH"], "lib64/libascendcl.so")))
for _name, _result, _parameters in (
    ("aclGetRecentErrMsg", c_char_p, []),
    ("aclrtGetSocName", c_char_p, []),
    ("aclrtFree", c_int, [c_void_p]),
    ("aclrtEventElapsedTime", c_int, [POINTER(c_float), c_void_p, c_void_p]),
    ("npuvizFigure", c_uint64, [c_char_p]),
    ("npuvizMirror", c_void_p, [c_void_p, c_size_t, c_size_t, c_char_p, c_int]),
):
    getattr(library, _name).restype, getattr(library, _name).argtypes = _result, _parameters


def check(status: int) -> None:
    if status:
        raise RuntimeError(f"ACL error {status}: {last_reason()}")


def last_reason() -> str:
    return (library.aclGetRecentErrMsg() or b"").decode(errors="replace")


def figure(name: str) -> int:
    return int(library.npuvizFigure(name.encode()))
