"""NaN that a kernel makes from finite inputs, and leaves in global memory.

A launch whose outputs hold no NaN costs one look at them. Otherwise it is replayed, and each element that is not finite
carries a mark that says where it came from.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from npuviz.checks.advice import named
from npuviz.engine.buffer import Buffer
from npuviz.engine.state import Snapshot, State, peer_of
from npuviz.isa.base import Instruction, Stack
from npuviz.isa.dtypes import U8, UNSIGNED, Array, DType, is_float, number_text
from npuviz.isa.operands import GM, Access
from npuviz.record.finding import Finding, make, span_of
from npuviz.record.steps import Record
from npuviz.util.phrases import listed

# The marks between these two number the lines that made a NaN. A value that was given is an input that is not finite,
# a NaN that the kernel spelled out, or never-written bytes; so is all that is made from it.
_UNMARKED, _GIVEN = 0, 255
_CHUNK = 1 << 20  # elements
_HELP = (
    "keep its operands in range: subtract the maximum before an exponential, add exponents in place of multiplying "
    "powers, and guard a divisor, a root or a logarithm with a small constant"
)


class _Maker(NamedTuple):
    """The first time that a line made a NaN."""

    step: int
    operands: tuple[str, ...]  # the values that it was made from, where each source has one


def made_from_finite(record: Record) -> Iterator[Finding]:
    """Report the first NaN that is stored and stays."""
    with np.errstate(all="ignore"):
        spoiled = arrays_with_nan(record)
        found = _Replay(record, spoiled).first_stored() if spoiled else None
    if found:
        maker, store, array = found
        instruction, name = record.instructions[maker.step], record.launch.arrays[array].name
        message = f"{named(instruction)} makes NaN although the inputs are finite, and it reaches `{name}`"
        operands = f" from {listed(maker.operands)}" if maker.operands else ""
        spans = [span_of(record, maker.step, f"{instruction.pipe} makes NaN{operands}")]
        if store != maker.step:
            spans.append(span_of(record, store, f"{record.instructions[store].pipe} stores it"))
        yield make(record, "nan", "warning", message, _HELP, spans, [int(record.core[maker.step])])


def arrays_with_nan(record: Record) -> dict[int, DType]:
    """Give the arrays that were stored to and end with a NaN, and the type in which they do."""
    if record.final_arrays is None:
        return {}
    stored = {
        (access.array, dtype)
        for form in record.rows.templates
        for access in form.writes
        if access.memory == GM and 0 <= access.array < len(record.launch.arrays)
        if is_float(dtype := _stored_type(record, access))
    }
    return {array: dtype for array, dtype in stored if _has_nan(record.final_arrays[array], dtype)}


def _stored_type(record: Record, access: Access) -> DType:
    """A store of bare bytes has the array's own type."""
    return record.launch.arrays[access.array].dtype if access.pattern.dtype == U8 else access.pattern.dtype


def _has_nan(data: Array, dtype: DType) -> bool:
    values = data[: data.size - data.size % dtype.itemsize].view(dtype)
    chunks = (values[start : start + _CHUNK] for start in range(0, len(values), _CHUNK))
    if dtype.itemsize != 2:
        return any(np.isnan(chunk).any() for chunk in chunks)
    # NumPy tests 16-bit floats one by one, so compare their bits with those of infinity.
    infinity = np.array(np.inf, dtype).view(np.uint16)
    return any((chunk.view(np.uint16) & 0x7FFF).max() > infinity for chunk in chunks)


def _is_nan(values: Array) -> Array:
    return np.isnan(values) if is_float(values.dtype) else np.zeros(values.shape, bool)


def _as_many(outputs: Array | Sequence[Array]) -> Sequence[Array]:
    return [np.asarray(outputs)] if isinstance(outputs, np.ndarray | np.generic) else outputs


class _Replay:
    def __init__(self, record: Record, spoiled: dict[int, DType]) -> None:
        self._record, self._spoiled = record, spoiled
        self._state = State(record.launch.target, Snapshot.before(record.launch), record.garbage, replaying=True)
        self._marks: dict[tuple[str, int], Buffer] = {}  # by memory, and its core or array
        self._numbers: dict[Stack, int] = {}
        self._makers: dict[int, _Maker] = {}
        self._in_scalars: dict[int, int] = {}  # by core, the mark of the last NaN that its program read

    def first_stored(self) -> tuple[_Maker, int, int] | None:
        """Give the maker, the step that stores its NaN, and the array."""
        record = self._record
        cores = record.core[: record.steps].tolist()
        last_steps = {core // record.launch.per_block: step for step, core in enumerate(cores)}
        for step, core in enumerate(cores):
            instruction = record.instructions[step]
            if instruction.accesses:
                self._apply(step, core, instruction)
            for access in instruction.writes:
                if access.memory == GM and access.array in self._spoiled and (maker := self._staying(access)):
                    return maker, step, access.array
            if step == last_steps[core // record.launch.per_block]:
                self._forget(record.launch.block_mates(core))
        return None

    def _forget(self, cores: range) -> None:
        for core in cores:
            self._state.forget(core)
            for memory in self._record.launch.target.memories:
                self._marks.pop((memory, core), None)

    def _staying(self, store: Access) -> _Maker | None:
        """Give the maker of a NaN that this store has left for good, if there is one."""
        marks, dtype = self._read_marks(0, store), self._spoiled[store.array]
        is_made = (marks != _UNMARKED) & (marks != _GIVEN)
        if not is_made.any():
            return None
        assert self._record.final_arrays
        final = self._record.final_arrays[store.array]
        values = final[: final.size - final.size % dtype.itemsize].view(dtype)
        places = np.minimum((store.pattern.offsets()[is_made] + store.address) // dtype.itemsize, len(values) - 1)
        staying = marks[is_made][np.isnan(values[places])]
        return self._makers[int(staying.min())] if len(staying) else None

    def _apply(self, step: int, core: int, instruction: Instruction) -> None:
        inputs = [np.array(self._state.peek(core, access)) for access in instruction.reads]
        marks = [self._input_marks(core, *read) for read in zip(instruction.reads, inputs, strict=True)]
        is_marked = any(mark.any() for mark in marks)
        if instruction.replies:
            if is_marked:
                self._in_scalars[core] = max(int(mark.max()) for mark in marks)
            return
        self._state.apply(step, core, instruction)
        flowed = _as_many(instruction.flow(*marks)) if is_marked else [np.zeros((), U8)]
        for access in instruction.clobbers:
            self._write_marks(core, access, np.zeros((), U8))
        for place, access in enumerate(instruction.writes):
            mark = np.broadcast_to(flowed[min(place, len(flowed) - 1)], access.pattern.shape).astype(U8)
            if is_float(access.pattern.dtype):
                values = self._state.peek(core, access)
                mark[np.isfinite(values)] = _UNMARKED
                if (is_new := np.isnan(values) & (mark == _UNMARKED)).any():
                    is_spelled = is_new & _whatever_the_sources(instruction, inputs, place)
                    mark[is_spelled] = self._in_scalars.get(core, _GIVEN)
                    if (is_new := is_new & ~is_spelled).any():
                        mark[is_new] = self._number(step, instruction, inputs, is_new)
            self._write_marks(core, access, mark)

    def _input_marks(self, core: int, access: Access, values: Array) -> Array:
        marks = self._read_marks(core, access)
        if not is_float(values.dtype) or np.isfinite(values).all():
            return marks
        is_given = np.isnan(values)
        if access.memory == GM and 0 <= access.array < len(self._record.launch.arrays):
            is_given |= np.isinf(values) & (
                Buffer(self._record.launch.arrays[access.array].data).read(access) == values
            )
        return np.where(is_given & (marks == _UNMARKED), np.uint8(_GIVEN), marks)

    def _number(self, step: int, instruction: Instruction, inputs: Sequence[Array], is_new: Array) -> int:
        """Lines beyond the last mark share it."""
        number = self._numbers.setdefault(instruction.stack, min(len(self._numbers) + 1, _GIVEN - 1))
        if number not in self._makers:
            is_elementwise = all(values.shape == is_new.shape for values in inputs)
            operands = tuple(number_text(np.asarray(values[is_new][0])) for values in inputs) if is_elementwise else ()
            self._makers[number] = _Maker(step, operands)
        return number

    def _key(self, core: int, access: Access) -> tuple[str, int]:
        if access.memory == GM:
            return GM, access.array
        return access.memory, peer_of(self._record.launch.target, core, access.peer) if access.peer else core

    def _read_marks(self, core: int, access: Access) -> Array:
        """Give each element the largest mark of its bytes."""
        buffer = self._marks.get(self._key(core, access))
        if buffer is None or not access.pattern.size_bytes:
            return np.zeros(access.pattern.shape, U8)
        of_bytes = np.ascontiguousarray(buffer.read(access)).view(U8)
        if not of_bytes.any():
            return np.zeros(access.pattern.shape, U8)
        return np.asarray(of_bytes.reshape(*access.pattern.shape, -1).max(axis=-1))

    def _write_marks(self, core: int, access: Access, marks: Array) -> None:
        key, unsigned = self._key(core, access), UNSIGNED[access.pattern.dtype.itemsize]
        if key not in self._marks and marks.any():
            self._marks[key] = Buffer(np.zeros(self._record.launch.size_bytes(access), U8))
        if key in self._marks:
            in_every_byte = np.ones(unsigned.itemsize, U8).view(unsigned)[0]
            self._marks[key].write(access, np.asarray(marks.astype(unsigned) * in_every_byte))


def _whatever_the_sources(instruction: Instruction, inputs: Sequence[Array], place: int) -> Array:
    """Tell the NaN that comes of a scalar operand or a padding value: it is still there when the sources are harmless.

    No one set of values is harmless to every function, so two are tried.
    """
    assert instruction.compute
    stays = np.ones(instruction.writes[place].pattern.shape, bool)
    for low, high in ((0.25, 0.75), (1.25, 1.75)):
        harmless = [
            np.linspace(low, high, values.size).reshape(values.shape).astype(values.dtype)
            if is_float(values.dtype)
            else values
            for values in inputs
        ]
        result = np.asarray(_as_many(instruction.compute(*harmless))[place])
        stays &= _is_nan(result.astype(instruction.writes[place].pattern.dtype))
    return stays
