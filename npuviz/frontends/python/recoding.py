"""Copies a kernel's function, and all that it calls, as it would be if its files had other text.

The files are not run again, because most of them launch the kernel too.
"""

import ast
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

from npuviz.util.errors import CompileError, UnsupportedError

_Key = tuple[str, int]  # a function's qualified name, and how many of that name come before it
_DEFINITIONS = (ast.FunctionDef, ast.ClassDef)


def recoded(function: FunctionType, old: Mapping[str, str], new: Mapping[str, str]) -> FunctionType:
    files = {name: _File(name, old[name], text) for name, text in new.items() if old.get(name, text) != text}
    copy: FunctionType = _Copier(files).copy(function)
    return copy


class _File:
    def __init__(self, name: str, old: str, new: str) -> None:
        self.name = name
        self._old, self._new = _parsed(name, old), _parsed(name, new)
        self._keys = {(code.co_name, code.co_firstlineno): key for key, code in _functions(name, self._old)}
        self._codes = dict(_functions(name, self._new))
        old_headers, new_headers = _headers(self._old), _headers(self._new)
        self._reheaded = {name for name, header in old_headers.items() if new_headers.get(name, header) != header}

    def code_for(self, code: CodeType) -> CodeType | None:
        key = self._keys.get((code.co_name, code.co_firstlineno))
        return self._codes.get(key) if key else None

    def insist_on_same_header(self, code: CodeType) -> None:
        if code.co_name in self._reheaded:
            raise UnsupportedError(
                f"the parameters or decorators of `{code.co_name}` have changed; run the code that defines it again"
            )

    def run_news(self, names: dict[str, Any]) -> None:
        """Run the new imports and definitions, and the assignments whose values the functions may now see changed."""
        known = {ast.dump(node) for node in self._old.body}
        needed = {name for code in self._codes.values() for name in code.co_names}
        for node in reversed(self._new.body):
            if _is_assignment(node) and needed & _names(node, ast.Store):
                needed |= _names(node, ast.Load)
        changed: set[str] = set()
        for node in self._new.body:
            is_new = ast.dump(node) not in known
            if _is_assignment(node):
                if not (needed & _names(node, ast.Store) and (is_new or changed & _names(node, ast.Load))):
                    continue
                changed |= _names(node, ast.Store)
            elif isinstance(node, _DEFINITIONS):
                if node.name in names:
                    continue
            elif not (is_new and isinstance(node, ast.Import | ast.ImportFrom)):
                continue
            try:
                exec(compile(ast.Module([node], []), self.name, "exec"), names)
            except Exception as error:
                raise CompileError(f"{self.name}:{node.lineno}: {type(error).__name__}: {error}") from error


class _Copier:
    """Follows the names that each function uses. What leads to no function of the user's is shared, not copied."""

    def __init__(self, files: Mapping[str, _File]) -> None:
        self._files = files
        self._copies: dict[int, Any] = {}  # by the id of the original
        self._updated: set[tuple[int, str]] = set()
        self._followed: set[tuple[int, str]] = set()
        self._modules: dict[int, ModuleType] = {}

    def copy(self, value: Any) -> Any:
        if id(value) in self._copies:
            return self._copies[id(value)]
        if isinstance(value, FunctionType):
            return self._function(value) if self._is_users(value) else value
        if isinstance(value, staticmethod | classmethod):
            return type(value)(self.copy(value.__func__))
        if isinstance(value, partial):
            return partial(self.copy(value.func), *value.args, **value.keywords)
        if isinstance(value, ModuleType) and getattr(value, "__file__", None) in self._files:
            return self._module(value)
        if type(value) is type and any(self._is_edited(member) for member in vars(value).values()):
            return self._class(value)
        if type(value) in (tuple, list) and any(map(self._is_edited, value)):
            return type(value)(map(self.copy, value))
        if type(value) is dict and any(map(self._is_edited, value.values())):
            return {key: self.copy(item) for key, item in value.items()}
        return value

    def _is_edited(self, value: object) -> bool:
        function = value.__func__ if isinstance(value, staticmethod | classmethod) else value
        return isinstance(function, FunctionType) and function.__code__.co_filename in self._files

    def _is_users(self, function: FunctionType) -> bool:
        is_ours = (function.__module__ or "").startswith(("npuviz.", "numpy"))
        return self._is_edited(function) or not (is_ours or "site-packages" in function.__code__.co_filename)

    def _namespace(self, original: dict[str, Any]) -> dict[str, Any]:
        if id(original) not in self._modules:
            self._modules[id(original)] = ModuleType(original.get("__name__", ""))
            vars(self._modules[id(original)]).update(original)
        return vars(self._modules[id(original)])

    def _module(self, module: ModuleType) -> ModuleType:
        self._namespace(vars(module))
        self._copies[id(module)] = self._modules[id(vars(module))]
        for name in list(vars(module)):
            self._follow(vars(module), name)
        return self._modules[id(vars(module))]

    def _class(self, original: type) -> type:
        members = {name: item for name, item in vars(original).items() if name not in ("__dict__", "__weakref__")}
        copy = self._copies[id(original)] = type(original.__name__, self.copy(original.__bases__), members)
        for name, member in members.items():
            if self._is_edited(member):
                setattr(copy, name, self.copy(member))
        return copy

    def _follow(self, original: dict[str, Any], name: str) -> None:
        names = self._namespace(original)
        if name in original and names[name] is original[name] and (id(original), name) not in self._followed:
            self._followed.add((id(original), name))
            names[name] = self.copy(original[name])

    def _function(self, function: FunctionType) -> FunctionType:
        code, names = function.__code__, self._namespace(function.__globals__)
        cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
        if file := self._files.get(code.co_filename):
            file.insist_on_same_header(code)
            new_code = file.code_for(code)
            if new_code is None or not cells.keys() >= set(new_code.co_freevars):
                raise UnsupportedError(f"`{code.co_name}` is gone, or uses new variables; run the code around it again")
            code = new_code
            if (id(names), file.name) not in self._updated:
                self._updated.add((id(names), file.name))
                file.run_news(names)
        closure = tuple(CellType() for _ in code.co_freevars)
        copy = self._copies[id(function)] = FunctionType(code, names, function.__name__, function.__defaults__, closure)
        copy.__kwdefaults__ = function.__kwdefaults__
        vars(copy).update({name: self.copy(value) for name, value in vars(function).items()})
        for name, cell in zip(code.co_freevars, closure, strict=True):
            if cells[name] != CellType():  # not empty
                cell.cell_contents = self.copy(cells[name].cell_contents)
        for name in {name for inner in _nested(code) for name in inner.co_names}:
            self._follow(function.__globals__, name)
        return copy


def _parsed(name: str, source: str) -> ast.Module:
    try:
        return ast.parse(source, name)
    except SyntaxError as error:
        raise CompileError(f"{name}:{error.lineno}: SyntaxError: {error.msg}") from None


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _functions(name: str, tree: ast.Module) -> Iterator[tuple[_Key, CodeType]]:
    try:
        module = compile(tree, name, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    except SyntaxError as error:
        raise CompileError(f"{name}:{error.lineno}: SyntaxError: {error.msg}") from None
    seen: Counter[str] = Counter()
    for qualified, code in _named(module, ""):
        yield (qualified, seen[qualified]), code
        seen[qualified] += 1


def _named(outer: CodeType, prefix: str) -> Iterator[tuple[str, CodeType]]:
    for code in outer.co_consts:
        if isinstance(code, CodeType):
            yield prefix + code.co_name, code
            yield from _named(code, f"{prefix}{code.co_name}.")


def _headers(tree: ast.Module) -> dict[str, list[str]]:
    functions = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))
    return {node.name: [ast.dump(part) for part in (node.args, *node.decorator_list)] for node in functions}


def _is_assignment(node: ast.stmt) -> bool:
    return isinstance(node, ast.Assign | ast.AnnAssign)


def _names(node: ast.stmt, use: type[ast.expr_context]) -> set[str]:
    return {item.id for item in ast.walk(node) if isinstance(item, ast.Name) and isinstance(item.ctx, use)}
