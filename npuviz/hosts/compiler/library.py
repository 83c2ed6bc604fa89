"""Our libascendcl, built from runtime/ once for each machine."""

import os
import re
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from npuviz.frontends.cpp import toolchain
from npuviz.hosts.compiler import native
from npuviz.util import build_cache

NAME = "libascendcl.so"
# The toolkit's other libraries that hosts link to. What we have of them is all in the one.
_OTHERS = """acl_rt runtime runtime_camodel platform tiling_api register graph_base c_sec nnopbase ascendalog alog
ascend_dump error_manager mmpa profapi msprofiler ge_common_base ascendc_runtime unified_dlog acl_op_compiler""".split()


def path() -> Path:
    return build_cache.obtain(f"{_folder()}/{NAME}", _build)


def _folder() -> str:
    return f"libraries-{native.fingerprint()}"


def link_options() -> list[str | Path]:
    folder = path().parent
    # A library's own kernels come before any of the same name that were loaded earlier.
    return [f"-L{folder}", path(), "-Xlinker", "-rpath", "-Xlinker", folder, "-pthread", "-Wl,-Bsymbolic"]


def _build(out: Path) -> None:
    with tempfile.TemporaryDirectory(prefix="npuviz-") as name:
        (stubs := Path(name, "device_stubs.cpp")).write_text(_device_stubs())
        objects = {
            source: Path(name, f"{source.stem}.o") for source in (stubs, *(native.HOSTS / "runtime").glob("*.cpp"))
        }
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(lambda source: native.clang("-std=c++20", "-c", source, "-o", objects[source]), objects))
        native.link("-shared", *objects.values(), "-pthread", f"-Wl,-soname,{NAME}", "-o", out)
    for other in _OTHERS:
        build_cache.store(f"{_folder()}/lib{other}.so", lambda link: link.symlink_to(NAME))


def _device_stubs() -> str:
    """Define what the kernels' headers expect of the sandbox. A host half may name these, but has no use for them."""
    headers = "\n".join(header.read_text("utf-8") for header in (toolchain.HERE / "include").rglob("*.hpp"))
    functions = set(re.findall(r"\b(npuviz_\w+)\(", headers))
    variables = set(re.findall(r"\bnpuviz_\w+", headers)) - functions | {"block_idx", "block_num"}
    definitions = [
        *(f"long {name}() {{ return 0; }}" for name in sorted(functions)),
        *(f"long {name}[128];" for name in sorted(variables)),
    ]
    return "\n".join(['extern "C" {', *definitions, "}", ""])
