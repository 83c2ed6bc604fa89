"""Ways to write a set or a wait whose flag changes from one visit to the next, from the kernel's own variables."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from npuviz.checks.placement import Piece
from npuviz.checks.planning.model import Addition, Model
from npuviz.checks.planning.places import Slot, Values
from npuviz.checks.planning.traces import Op
from npuviz.isa.base import OTHER_CORES, Signal

_WORD = re.compile(r"[A-Za-z_]\w*")
_CALLEE = re.compile(r"[\w:.]+")
_OPPOSITES = {"set": "wait", "Set": "Wait", "SET": "WAIT", "wait": "set", "Wait": "Set", "WAIT": "SET"}
_MAX_BUFFERS = 4  # that a counter is taken modulo


class Expression(NamedTuple):
    text: str
    values: Sequence[Sequence[int]]  # by trace and visit


def _seen_at(model: Model, slot: Slot) -> list[list[Values]] | None:
    """Give the variables at each visit, or None if some visit has no step next to it."""
    seen = []
    for trace, visits in enumerate(model.visits(slot)):
        own = [model.variables(trace, visit.anchor, visit.depth) for visit in visits]
        if any(values is None for values in own):
            return None
        seen.append([values for values in own if values is not None])
    return seen


def _is_steady(name: str, slot: Slot) -> bool:
    """Say whether a variable is at a slot what it is inside the slot's statement."""
    changed = rf"\b{name}\s*(\+\+|--|([-+*/%^&|]|<<|>>)?=(?!=))|(\+\+|--)\s*{name}\b"
    return name not in slot.piece.first.declares and not re.search(changed, slot.piece.code)


def expressions(model: Model, slot: Slot, limit: int) -> Iterator[Expression]:
    """Give what can be written at a slot that takes several values, all below `limit`. The plainest come first."""
    seen = _seen_at(model, slot) or []
    everywhere = [values for own in seen for values in own]
    columns = {
        name: [[int(values[name]) for values in own] for own in seen]  # type: ignore[call-overload]
        for name in (reversed(list(everywhere[0])) if everywhere else ())
        if name.isidentifier() and _is_steady(name, slot)
        if all(isinstance(number := values.get(name), int) and number >= 0 for values in everywhere)
    }
    found = [Expression(name, column) for name, column in columns.items()]
    for name, column in columns.items():
        found.append(Expression(f"1 - {name}", [[1 - value for value in own] for own in column]))
        for count in range(2, _MAX_BUFFERS + 1):
            for step in range(count):
                text = f"({name} + {step}) % {count}" if step else f"{name} % {count}"
                found.append(Expression(text, [[(value + step) % count for value in own] for own in column]))
    distinct = set()
    for expression in found:
        values, key = {value for own in expression.values for value in own}, tuple(map(tuple, expression.values))
        if len(values) > 1 and min(values) >= 0 and max(values) < limit and key not in distinct:
            distinct.add(key)
            yield expression


class Copy:
    """One of the kernel's own sets or waits, to be written elsewhere, as it is or as its opposite.

    Nothing evaluates its text. What it would do elsewhere is learnt from what it did for each value of its variables.
    """

    def __init__(self, model: Model, piece: Piece, *, is_opposite: bool = False) -> None:
        self._model, self._piece, self._is_opposite = model, piece, is_opposite
        self.text = " ".join(piece.code.split())
        if piece.last.ends_in_comma:
            self.text = self.text.removesuffix(",") + ";"
        self._words = set(_WORD.findall(self.text))
        self.ops = {op._replace(site=-1) for op in model.sync_lines[piece]}
        if is_opposite:
            self.text = self._opposite_text()
            self.ops = set(map(self._opposite, self.ops)) if self.text else set()

    def _opposite_text(self) -> str:
        callee, ops = _CALLEE.match(self.text), self.ops
        if not callee or any(flag.source == OTHER_CORES for op in ops for flag in op.waits):
            return ""
        if any(signal.route != "self" for op in ops for signal in op.sets) or any(op.barrier for op in ops):
            return ""
        name = re.sub("|".join(_OPPOSITES), lambda match: _OPPOSITES[match[0]], callee[0], count=1)
        last_word = _WORD.findall(name)[-1]
        # A wrapper of the user's has an opposite only if the source defines one; so has a name imported by itself.
        is_builtin = last_word in ("set_flag", "wait_flag", "SetFlag", "WaitFlag")
        exists = is_builtin and not self._model.language.imports_for([name], self._piece.outline)
        exists = exists or any(last_word in source for source in self._model.record.launch.sources.values())
        return name + self.text[callee.end() :] if name != callee[0] and exists else ""

    def _opposite(self, op: Op) -> Op:
        lane = self._model.pipes.index
        if op.waits:
            return Op(lane(op.waits[0].source), sets=(Signal(op.waits[0]),))
        return Op(lane(op.sets[0].flag.target), waits=(op.sets[0].flag,))

    def _key(self, values: Values) -> frozenset[tuple[str, object]]:
        return frozenset(item for item in values.items() if not self._words.isdisjoint(_WORD.findall(item[0])))

    @cached_property
    def _table(self) -> dict[frozenset[tuple[str, object]], tuple[Op, ...]]:
        """Is empty unless each visit issues equally many steps, which the variables decide."""
        model, slot = self._model, Slot(self._piece, "before")
        table: dict[frozenset[tuple[str, object]], tuple[Op, ...]] = {}
        for trace, under, visits in zip(model.traces.all, model.steps_under, _seen_at(model, slot) or (), strict=False):
            ops = [trace.ops[step]._replace(site=-1) for step in under.get(self._piece, ())]
            count, rest = divmod(len(ops), len(visits) or 1)
            for number, values in enumerate(visits):
                own = tuple(ops[number * count : (number + 1) * count])
                if rest or table.setdefault(self._key(values), own) != own:
                    return {}
        return table if len(set(map(len, table.values()))) == 1 else {}

    def at(self, slot: Slot) -> tuple[Addition, ...]:
        """Give one for each step that it issues; none if it would not compile there, or if those are not known."""
        outline, home = self._piece.outline, self._piece.first
        if not self.ops or home is not self._piece.last or slot.piece.outline is not outline or not self._table:
            return ()
        declared = {word: node for word in self._words if (node := outline.declaration(word, home))}
        if any(outline.declaration(word, slot.piece.first) is not node for word, node in declared.items()):
            return ()
        if list(self._table) == [frozenset()]:
            keys = [[frozenset[tuple[str, object]]()] * count for count in self._model.counts(slot)]
        elif (seen := _seen_at(self._model, slot)) and all(_is_steady(word, slot) for word in declared):
            keys = [list(map(self._key, own)) for own in seen]
        else:
            return ()
        table = {
            key: [self._opposite(op) if self._is_opposite else op for op in ops] for key, ops in self._table.items()
        }
        if not all(key in table for own in keys for key in own):
            return ()
        return tuple(
            Addition(slot, "" if step else self.text, None, [[table[key][step] for key in own] for own in keys])
            for step in range(len(next(iter(table.values()))))
        )
