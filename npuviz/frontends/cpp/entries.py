"""Finding the functions of a file that can be launched, and building the one that was asked for."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

from npuviz.frontends.cpp import diagnostics, text, vendor_names
from npuviz.frontends.cpp.build import Build, Unit, build
from npuviz.frontends.cpp.compile_limits import Rejection
from npuviz.util.errors import CompileError, EntryError, Error, UnsupportedError


class Entries(NamedTuple):
    kernels: list[str]
    wrappers: list[str]
    functions: list[str]  # other functions that take an array and issue instructions
    templates: list[str]

    def describe(self) -> str:
        labels = ("kernels", "host wrappers", "other functions", "templates, to be given their arguments")
        groups = [f"\n  {label}: {', '.join(names)}" for label, names in zip(labels, self, strict=True) if names]
        return "Its entries are:" + "".join(groups) if groups else "It has no function that could be launched."


def _kinds(unit: Unit) -> list[str]:
    """Give the kinds of core that need a build of their own: one will do if the source cannot tell them apart."""
    kinds = list(unit.target.kinds)
    return kinds if any(map(unit.is_written_for, kinds)) else kinds[-1:]


def _explain(unit: Unit, kind: str, rejection: Rejection) -> Error:
    context = f" (building for a {kind} core)" if len(_kinds(unit)) > 1 else ""
    return diagnostics.explain(str(rejection), unit, context)


def _matters(unit: Unit, kind: str) -> bool:
    """A file written only for one kind of core need not compile for the other."""
    return unit.is_written_for(kind) or len(_kinds(unit)) == 1


def find(unit: Unit) -> Entries:
    found = Entries(
        [], [], [], [f"{name}<{parameters}>" for name, parameters in text.templates_named(unit.code).items()]
    )
    for kind in _kinds(unit):
        try:
            module, _ = unit.parse(kind)
        except Rejection as rejection:
            if _matters(unit, kind):
                raise _explain(unit, kind, rejection) from None
            continue
        for function in module.functions.values():
            if not function.is_users or (unit.is_ascendc and function.symbol == "@main"):
                continue
            name, reachable = module.debug.qualified_name(function.info), module.reachable(function)
            name = name.replace("_Float16", "half")
            takes_array = any(parameter.kind == "pointer" for parameter in module.parameters(function))
            if function.is_kernel:
                group = found.kernels
            elif "@npuviz_launch" in reachable and "npuviz" not in name:
                group = found.wrappers
            elif "@npuviz_begin" in reachable and takes_array:
                group = found.functions
            else:
                continue
            if name not in group:
                group.append(name)
    return found


def build_entry(unit: Unit, entry: str | None) -> tuple[str, dict[str, Build | Error]]:
    """Give the entry's name, and for each kind of core its build or why there is none."""
    name, builds = _build_chosen(unit, entry)
    first_word = re.split(r"\W", name)[0]
    defined = [*re.findall(r"#\s*define\s+(\w+)", unit.code), *(macro.partition("=")[0] for macro in unit.macros)]
    if first_word in defined:
        name = next(result.name for result in builds.values() if isinstance(result, Build))
    return name, builds


def _build_chosen(unit: Unit, entry: str | None) -> tuple[str, dict[str, Build | Error]]:
    if entry is not None:
        if not isinstance(entry, str) or not re.fullmatch(r"\s*[\w:]+\s*(<[^;{}\n]*>)?\s*", entry):
            raise EntryError(
                f"{entry!r} is not the name of a function or of a template instance. {find(unit).describe()}"
            )
        return entry.strip(), _build_kinds(unit, entry)
    named = text.kernels_named(unit.code)
    if len(named) == 1 and named[0] not in text.templates_named(unit.code):
        try:
            return named[0], _build_kinds(unit, named[0])
        except EntryError:
            pass  # perhaps it is in a namespace; the compiler knows
    entries = find(unit)
    candidates = entries.kernels or entries.functions
    templates = [name for name in named if name in text.templates_named(unit.code)]
    if not candidates and templates:
        raise EntryError(
            f'the kernel in {unit.path.name} is a template, so pass `entry="{templates[0]}<...>"` with its arguments. '
            f"{entries.describe()}"
        )
    if len(candidates) != 1:
        problem = "several kernels, so pass `entry=`" if candidates else f"no kernel{_guarded_out(unit, named)}"
        raise EntryError(f"{unit.path.name} has {problem}. {entries.describe()}")
    return candidates[0], _build_kinds(unit, candidates[0])


def _guarded_out(unit: Unit, names: list[str]) -> str:
    names = [name for name in names if name not in text.templates_named(unit.code)]
    if not names or not re.search(r"^[ \t]*#\s*if", unit.code, re.MULTILINE):
        return ""
    return f": its `#if` guards compile `{names[0]}` to nothing for arch={unit.target.name!r}"


def _build_apart(unit: Unit, entry: str, kind: str) -> Build:
    """Each kind of core's build has the whole of the limits."""
    return build(replace(unit, limits=replace(unit.limits)), entry, kind)


def _build_kinds(unit: Unit, entry: str) -> dict[str, Build | Error]:
    kinds = _kinds(unit)
    pool = ThreadPoolExecutor(len(kinds))
    try:
        futures = {kind: pool.submit(_build_apart, unit, entry, kind) for kind in kinds}
    except RuntimeError as error:
        raise CompileError(f"the system refused the memory or the thread to compile with: {error}") from None
    pool.shutdown(wait=False)
    builds: dict[str, Build | Error] = {}
    reason, refusals = "", []
    for kind in reversed(kinds):
        try:
            builds[kind] = futures[kind].result()
        except EntryError as error:
            builds[kind] = error
        except UnsupportedError as error:
            refusals.append(error)
        except Rejection as rejection:
            if diagnostics.is_about_entry(str(rejection)):
                reason = diagnostics.first_error(str(rejection))[0].message
                builds[kind] = EntryError(f"the guards in {unit.path.name} leave `{entry}` out for a {kind} core")
            elif _matters(unit, kind) and not refusals:
                raise _explain(unit, kind, rejection) from None
            else:
                builds[kind] = _explain(unit, kind, rejection)
    if refusals:
        # Each kind of core may have its own. A refusal takes two lines, of which the second quotes the source.
        parts = (part for error in refusals for part in re.split(r"\n(?! *\d+ \|)", str(error)))
        raise UnsupportedError("\n".join(dict.fromkeys(parts)))
    if not any(isinstance(result, Build) for result in builds.values()):
        entries = find(unit)
        visible = {name.rpartition("::")[2] for name in entries.kernels}
        guarded = _guarded_out(
            unit, [name for name in text.kernels_named(unit.code) if name == entry and name not in visible]
        )
        # That the entry's own name is unknown goes without saying, unlike a name among its template arguments.
        is_plain = "undeclared" in reason and vendor_names.unknown_name(reason) not in entry.partition("<")[2]
        detail = guarded or (f" ({reason})" if reason and not is_plain else "")
        raise EntryError(f"{unit.path.name} has no entry `{entry}`{detail}. {entries.describe()}")
    return {kind: builds.get(kind, builds[kinds[-1]]) for kind in unit.target.kinds}
