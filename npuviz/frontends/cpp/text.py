"""Reading C++ source as people save it, and the one rewrite that it needs before a standard compiler takes it."""

import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from npuviz.util.errors import SourceError, errors_in
from npuviz.util.paths import printable
from npuviz.util.text import decode

_COMMENT_OR_LITERAL = re.compile(
    r"""//[^\n]*(?:(?<=[\0-\x7f]\\)\n[^\n]*)* | /\*.*?(?:\*/|\Z) | R"(\w*)\(.*?(?:\)\1"|\Z)
    | "[^"\\\n]*(?:\\.[^"\\\n]*)*"? | '(?<!\w')(?:\\.|[^'\\\n]){1,16}'""",
    re.DOTALL | re.VERBOSE,
)
_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*(?:"([^"\n]+)"|<([^>\n]+)>)', re.MULTILINE)
# The second byte of some characters of GBK and Shift-JIS is a backslash. If the file is read in another encoding, that
# would join the next line to a comment.
_SPLIT_CHARACTER = re.compile(r"\\(?<=[^\0-\x7f]\\)$", re.MULTILINE)
_DIRECTIVE = re.compile(r"^[ \t]*#(?:.*\\\n)*.*", re.MULTILINE)
_LAUNCH = re.compile(r"<<<(.*?)>>>(?=[\s\\]*\()", re.DOTALL)


def read(path: Path, max_bytes: int, read_before_bytes: int = 0) -> str:
    """Give a file's text, with every line ending as a newline."""
    try:
        if path.is_dir():
            raise SourceError(f"{path} is a folder, not a source file")
        with path.open("rb") as file:
            data = bytearray()
            while len(data) + read_before_bytes <= max_bytes and (part := file.read(1 << 20)):
                data += part
    except FileNotFoundError:
        raise SourceError(f"no such file: {path}") from None
    except OSError as error:
        raise SourceError(f"cannot read {path}: {error.strerror}") from None
    if len(data) + read_before_bytes > max_bytes:
        subject = f"with {path}, the source" if read_before_bytes else str(path)
        raise SourceError(f"{subject} is larger than {max_bytes:,} bytes; pass `load` a larger `max_source_bytes`")
    with errors_in(path):
        text = decode(bytes(data))
    return as_source(path, text)


def as_source(path: Path, text: str) -> str:
    if "\0" in text:
        raise SourceError(f"{path} is a binary file, not C++ source")
    text = re.sub(r"\r+\n|\r", "\n", text.rstrip("\x1a"))  # Ctrl-Z ends old DOS files
    split = (number for number, comment in comments(text) if comment[:2] == "//" and _SPLIT_CHARACTER.search(comment))
    if _SPLIT_CHARACTER.search(text) and (number := next(split, 0)):
        warnings.warn(
            f"{printable(str(path))}:{number}: this comment ends in a backslash that is taken for half of a character, "
            "so the next line is code here, though another compiler may hide it; save the whole file as UTF-8, "
            "or put a space before a backslash that is meant",
            stacklevel=1,
        )
    return text


def without_split_characters(text: str) -> str:
    """Give the compiler each comment without a last backslash that is half of a character."""
    if not _SPLIT_CHARACTER.search(text):
        return text
    return _COMMENT_OR_LITERAL.sub(
        lambda match: _SPLIT_CHARACTER.sub(" ", match[0]) if match[0].startswith("//") else match[0], text
    )


def read_with_includes(
    path: Path,
    include_dirs: Sequence[Path],
    is_provided: Callable[[str], bool],
    max_bytes: int,
    known: Mapping[Path, str] | None = None,
) -> dict[Path, str]:
    """Read a file and the user's files that it may include, whatever the `#if`s around them say.

    The `known` files are taken to have that text, whatever is on the disk.
    """
    known = known or {}
    texts = {path: known[path] if path in known else read(path, max_bytes)}
    if '"' in str(path):
        raise SourceError(f"the compiler cannot open {path}, because its path has a double quote in it")
    unread = [path]
    while unread:
        current = unread.pop()
        for quoted, angled in _INCLUDE.findall(texts[current]):
            folders = [current.parent] * bool(quoted) + ([] if is_provided(quoted or angled) else [*include_dirs])
            found = next((file for folder in folders if (file := folder / (quoted or angled)).is_file()), None)
            if found and (found := found.resolve()) not in texts:
                before_bytes = sum(map(len, texts.values()))
                texts[found] = known[found] if found in known else read(found, max_bytes, before_bytes)
                unread.append(found)
    return texts


def blank(text: str) -> str:
    """Give as many spaces, on as many lines."""
    return "\n".join([" " * len(line) for line in text.split("\n")])


def code_only(text: str) -> str:
    """Blank out comments and literals, leaving everything else where it is."""
    return _COMMENT_OR_LITERAL.sub(lambda match: blank(match[0]), text)


def comments(text: str) -> Iterator[tuple[int, str]]:
    """Give each line of each comment, with its number."""
    line, counted_to = 1, 0
    for match in _COMMENT_OR_LITERAL.finditer(text):
        if match[0].startswith("/"):
            line += text.count("\n", counted_to, match.start())
            counted_to = match.start()
            yield from enumerate(match[0].split("\n"), line)


def without_directives(code: str) -> str:
    return _DIRECTIVE.sub(lambda match: blank(match[0]), code)


def without_disabled(code: str) -> str:
    """Blank out what `#if 0` and the `#else` of an `#if 1` leave out. Any other condition counts as met."""
    lines = code.split("\n")
    conditions: list[str] = []  # "0" for a branch that is left out, "1" for one whose other branches are
    for row, line in enumerate(lines):
        word, condition = match.groups() if (match := re.match(r"\s*#\s*(if|el|endif)\w*(.*)", line)) else ("", "")
        if word == "if":
            conditions.append(condition.strip())
        elif word == "el" and conditions:
            conditions[-1] = "0" if conditions[-1] == "1" else ""
        elif word == "endif" and conditions:
            conditions.pop()
        elif "0" in conditions:
            lines[row] = ""
    return "\n".join(lines)


def emptied(source: str) -> str:
    """Blank out all but the preprocessor's lines, whose other halves may lie outside."""
    kept = list(blank(source))
    for directive in _DIRECTIVE.finditer(code := code_only(source)):
        has_comment = "/*" in source[directive.start() : directive.end()]  # which may end on a later line
        kept[directive.start() : directive.end()] = (code if has_comment else source)[
            directive.start() : directive.end()
        ]
    return "".join(kept)


def with_insertions(source: str, insertions: Iterable[tuple[int, str]]) -> str:
    """Put each text in at its position."""
    parts, done = [], 0
    for at, inserted in sorted(insertions):
        parts += [source[done:at], inserted]
        done = at
    return "".join([*parts, source[done:]])


def rewrite_launches(text: str) -> str:
    """Turn `kernel<<<config>>>(args)` into a standard expression with the same number of lines."""
    if "<<<" not in text:
        return text
    code = code_only(text)
    for launch in reversed(list(_LAUNCH.finditer(code))):
        start = _callee_start(code, launch.start())
        callee, config = text[start : launch.start()], text[launch.start(1) : launch.end(1)]
        text = f"{text[:start]}!::npuviz::Launch({config}).enter ? void() : {callee}{text[launch.end() :]}"
    return text


def _callee_start(code: str, end: int) -> int:
    """Walk back over a name such as `ns::kernel<half, (a > b)>` or `MACRO(a, b)<half>`."""
    at = _before_spaces(code, end)
    if code[at - 1 : at] == ">":
        at = _before_spaces(code, _opening(code, at))
    if code[at - 1 : at] == ")":
        at = _opening(code, at)
    name = re.search(r"(?:::)?(?:\w+\s*(?:::|##)\s*)*(\w+)[ \t]*$", code[max(0, at - 400) : at])
    return at - len(name[0]) if name and name[1] not in ("else", "return", "do") else at


def _before_spaces(code: str, at: int) -> int:
    while at and code[at - 1] in " \t\n\\":
        at -= 1
    return at


def _opening(code: str, end: int) -> int:
    """Find the bracket that matches the one before `end`."""
    angles = parentheses = 0
    for at in range(end - 1, -1, -1):
        parentheses += {")": 1, "(": -1}.get(code[at], 0)
        is_operator = at < end - 1 and (
            code[at : at + 2] in ("<<", "<=", ">=") or code[at - 1 : at + 1] in ("<<", "->")
        )
        if not parentheses and not is_operator:
            angles += {">": 1, "<": -1}.get(code[at], 0)
        if not angles and not parentheses:
            return at
    return end


_GLOBAL = re.compile(r"\b__global__\b[^;{}]{0,500}?\bvoid\s+(?:\w+\s+)*?(\w+)\s*\(")
_DEVICE_TEMPLATE = re.compile(
    r"\btemplate\s*<((?:(?!\btemplate\s*<)[^;{}])+?)>\s*(?:\w+\s+)*?(?:__global__|AICORE|__aicore__)\s[\w\s]*?\bvoid\s+(\w+)\s*\("
)


def kernels_named(code: str) -> list[str]:
    """List the `__global__` functions that the text shows, whether or not a guard removes them."""
    return list(dict.fromkeys(_GLOBAL.findall(code)))


def templates_named(code: str) -> dict[str, str]:
    """List the device function templates that the text shows, with their template parameters."""
    return {name: " ".join(parameters.split()) for parameters, name in _DEVICE_TEMPLATE.findall(code)}
