"""Numbers a launch's templates and flags, and tells the compiled scheduler what each template needs and takes."""

from array import array
from collections.abc import Sequence

from npuviz.engine.compiled.loop import Loop
from npuviz.isa.base import Binding, Flag, Instruction, Item
from npuviz.isa.operands import GM
from npuviz.util.native import checked

_STEP, _LOOK_FIRST, _SKIPPED = range(3)
_UNKNOWN, _READ, _WRITE = range(3)
_FIELDS = 17
_WORD_BYTES = 8


class Templates:
    def __init__(self, loop: Loop, scheduler: int, lanes: Sequence[str]) -> None:
        """`lanes` are the pipes of all the kinds of core."""
        self._loop, self._scheduler = loop, scheduler
        self._lanes = {pipe: lane for lane, pipe in enumerate(lanes)}
        self.items: list[Item] = []
        self.flags: dict[Flag, int] = {}
        self.bindings: set[int] = set()
        self.written_arrays: set[int] = set()
        self._numbers: dict[int, int] = {}  # by identity

    def flag(self, flag: Flag) -> int:
        return self.flags.setdefault(flag, len(self.flags))

    def numbers(self, items: Sequence[Item]) -> "array[int]":
        known = self._numbers
        if new := {id(item): item for item in items if id(item) not in known}:
            words = array("q")
            for number, item in enumerate(new.values(), len(self.items)):
                if isinstance(item, Instruction):
                    self._describe(item, words)
                elif isinstance(item, Binding):
                    self.bindings.add(number)
                    words.extend([_SKIPPED] + [0] * (_FIELDS - 1))
                else:
                    words.extend([_LOOK_FIRST] + [0] * (_FIELDS - 1))
            known.update(zip(new, range(len(self.items), len(self.items) + len(new)), strict=True))
            self.items += new.values()
            checked(self._loop.add_templates(self._scheduler, words.buffer_info()[0], len(new)))
        return array("i", map(known.__getitem__, map(id, items)))

    def instruction(self, number: int) -> Instruction:
        item = self.items[number]
        assert isinstance(item, Instruction)
        return item

    def _describe(self, step: Instruction, words: "array[int]") -> None:
        """Add the fields of `Template` in scheduler.hpp, and then its words."""
        use = (_UNKNOWN, 0, 0)
        for sort, accesses in ((_WRITE, step.writes), (_READ, step.reads)):
            for access in accesses[::-1]:
                if access.memory == GM:
                    use = (sort, access.array, access.address)
                    if sort == _WRITE:
                        self.written_arrays.add(access.array)
        gate = step.gate
        mask_words = -(-gate.mask.bit_length() // 64) if gate else 0
        looks = (step.fetched and step.resolve) or (step.between_launches and step.waits)
        words.extend(
            (
                *(_LOOK_FIRST if looks else _STEP, self._lanes[step.pipe]),
                *(step.cycles, step.scalar_cycles, step.shared_bytes, *use),
                step.barrier == "core",
                bool(step.resolve or (step.between_launches and step.sets)),
                any(signal.route != "self" for signal in step.sets),
                *((gate.raised, gate.flips) if gate else (0, 0)),
                *(mask_words, len(step.waits), len(step.sets), 0),
            )
        )
        if gate:
            words.frombytes(gate.mask.to_bytes(mask_words * _WORD_BYTES, "little"))
        words.extend(map(self.flag, (*step.waits, *(signal.flag for signal in step.sets))))
