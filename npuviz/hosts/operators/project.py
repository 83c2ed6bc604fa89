"""Finding an operator's files in its project's folder."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from npuviz.frontends.cpp import dialect, text
from npuviz.util.errors import EntryError, SourceError
from npuviz.util.phrases import listed

MAX_SOURCE_BYTES = 64 << 20
_SOURCE_SUFFIXES = (".cpp", ".cc", ".cxx", ".asc")
_REGISTRATION = re.compile(r"^[ \t]*(OP_ADD|(?:DEVICE_)?IMPL_OP\w*)\s*\(\s*(\w+)", re.MULTILINE)
# The vendor's repositories keep each chip's files in a folder such as arch35. These two are A2 and A3's.
_LEFT_OUT_FOLDER = re.compile(r"arch(?!22$|32$)\d+|op_api|build|build_out|CMakeFiles|\..*")
_ACLNN_HEADER = re.compile(r"(?:.*/)?(?:opdev/|aclnn).*")
_AUTO_SYNC = re.compile(r"^[^#\n]*--cce-auto-sync(?:=(\w+))?", re.MULTILINE)
_MAX_SUGGESTIONS, _MAX_DEPTH = 8, 4


@dataclass(frozen=True)
class Project:
    folder: Path
    host_folder: Path
    kernel_folder: Path

    @classmethod
    def at(cls, folder: Path) -> "Project":
        if not folder.exists():
            raise SourceError(f"no such folder: {folder}")
        if (folder / "op_host").is_dir():
            if not (folder / "op_kernel").is_dir():
                raise SourceError(f"{folder} has op_host, but no op_kernel beside it")
            return cls(folder, folder / "op_host", folder / "op_kernel")
        is_part = any((parent / "op_host").is_dir() for parent in folder.parents[:2])
        if folder.is_dir() and not is_part and _defined(_read(filter(_is_source, folder.iterdir())).values()):
            return cls(folder, folder, folder)
        raise SourceError(f"{folder} is not a folder with op_host and op_kernel in it{_suggestion(folder)}")

    def host_sources(self, name: str | None) -> list[Path]:
        """List the files that make up the host code, without those that are only for other operators."""
        sources = _read(_sources(self.host_folder))
        if defined := _defined(sources.values()):
            name = choose(defined, name, self.folder)
        included = {
            (path.parent / header).resolve() for path, source in sources.items() for header in dialect.includes(source)
        }
        found = [path for path, source in sources.items() if path not in included and _is_host_code(source, name)]
        if not found:
            raise SourceError(f"{self.host_folder} has no C++ file that defines an operator")
        return [*found, *self._shared_sources(name or self.folder.name)]

    def kernel(self, operator: str, function: str, file_stem: str) -> tuple[Path, str]:
        """Give the kernel's file and name. Unless the OpDef says otherwise, both are the operator's, in snake case."""
        wanted, stem = _plain(function or operator), _plain(file_stem or operator)
        kernels = {
            path: text.kernels_named(text.code_only(source))
            for path, source in _read(_sources(self.kernel_folder)).items()
        }
        found = [(path, name) for path, names in kernels.items() for name in names if _plain(name) == wanted]
        found = [item for item in found if _plain(item[0].stem) == stem] or found
        if len(found) > 1:
            raise EntryError(f"the kernel `{found[0][1]}` is defined in {listed(path for path, _ in found)}")
        if not found:
            seen = [f"`{name}`" for names in kernels.values() for name in names]
            raise EntryError(
                f"{self.kernel_folder} has no kernel that is named after the operator {operator}"
                + (f"; it has {listed(seen)}" if seen else "")
            )
        return found[0]

    def shared_headers(self) -> list[Path]:
        """Give the folders that the operators of a repository like the vendor's include from."""
        if (common := self._common()) is None:
            return []
        inner = sorted(path for depth in ("*", "*/*") for path in (common / "inc").glob(depth) if path.is_dir())
        return [common / "inc", *inner, common.parent]

    def _common(self) -> Path | None:
        folders = (parent / "common" for parent in self.folder.parents[:_MAX_DEPTH])
        return next((folder for folder in folders if (folder / "inc").is_dir()), None)

    def _shared_sources(self, operator: str) -> list[Path]:
        """Such a repository may keep one tiling function for a family of operators."""
        shared = _read(_sources(common / "src")) if (common := self._common()) else {}
        return [path for path, source in shared.items() if _plain(operator) in _registered(text.code_only(source))]

    def has_auto_sync(self) -> bool:
        """It is on, unless the project's CMake files only ever turn it off."""
        files = {folder / "CMakeLists.txt" for folder in (self.folder, self.host_folder, self.kernel_folder)}
        settings = {
            found for source in _read(filter(Path.is_file, files)).values() for found in _AUTO_SYNC.findall(source)
        }
        return not settings or bool(settings - {"off", "false"})


def choose(names: Sequence[str], wanted: str | None, folder: Path) -> str:
    if not names:
        raise EntryError(f"{folder} defines no operator: its host code has no `OP_ADD`")
    if wanted is None and len(names) > 1:
        raise EntryError(
            f"{folder} has the operators {listed(names)}; choose one with `name=`, or `--entry` in a shell"
        )
    matches = [name for name in names if wanted is None or _plain(name) == _plain(wanted)]
    if not matches:
        raise EntryError(f"{folder} has no operator {wanted!r}; it has {listed(names)}")
    return matches[0]


def _plain(name: str) -> str:
    return name.replace("_", "").lower()


def _is_source(path: Path) -> bool:
    return path.suffix in _SOURCE_SUFFIXES and path.is_file() and not path.name.startswith(".")


def _sources(folder: Path) -> Iterator[Path]:
    for path in filter(_is_source, folder.rglob("*")):
        if not any(map(_LEFT_OUT_FOLDER.fullmatch, path.relative_to(folder).parts[:-1])):
            yield path


def _read(paths: Iterable[Path]) -> Mapping[Path, str]:
    return {path.resolve(): text.read(path, MAX_SOURCE_BYTES) for path in sorted(paths)}


def _defined(sources: Iterable[str]) -> list[str]:
    found = (match for source in sources for match in _REGISTRATION.findall(text.code_only(source)))
    return sorted({name for macro, name in found if macro == "OP_ADD"})


def _registered(code: str) -> set[str]:
    return {_plain(name) for _, name in _REGISTRATION.findall(code)}


def _is_host_code(source: str, operator: str | None) -> bool:
    code = text.code_only(source)
    if registered := _registered(code):
        return operator is None or _plain(operator) in registered
    is_aclnn = any(map(_ACLNN_HEADER.fullmatch, dialect.includes(source)))
    return not is_aclnn and not re.search(r"\b__global__\b|\bint\s+main\s*\(", code)


def _suggestion(path: Path) -> str:
    if above := next((parent for parent in path.parents[:_MAX_DEPTH] if (parent / "op_host").is_dir()), None):
        return f"; pass {above}"
    for root in (path, path.parent):
        for depth in range(1, _MAX_DEPTH + 1 if root == path else 2):
            if below := sorted(islice(root.glob("*/" * depth + "op_host"), _MAX_SUGGESTIONS)):
                return "; pass one such as:" + "".join(f"\n  {found.parent}" for found in below)
    return ""
