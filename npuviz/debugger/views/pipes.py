"""What each pipe is doing at the position in focus."""

from typing import Any, NamedTuple, TypeAlias

from npuviz.debugger.focus import Focus
from npuviz.engine.blocked_pipes import blocked, head
from npuviz.isa.base import INNER_EVENT, OTHER_CORES, REQUESTS, Flag, Instruction, Stack
from npuviz.isa.operands import Access
from npuviz.record.launch import Launch
from npuviz.record.own_code import lead_first
from npuviz.record.steps import Record

Data: TypeAlias = dict[str, Any]  # plain JSON


class Activity(NamedTuple):
    """An instruction that has started and not completed."""

    row: int
    instruction: Instruction
    is_blocked: bool
    setter: int | None  # the row of the set that will release it
    progress: float

    @property
    def is_work(self) -> bool:
        return self.instruction.works and not self.is_blocked


def _progress(record: Record, row: int, now: int) -> float:
    if row >= record.steps:
        return 0.0
    instruction, end = record.instructions[row], int(record.end[row])
    length = instruction.cycles if instruction.waits or instruction.gate else end - int(record.start[row])
    return min(1.0, max(0.0, 1 - (end - now) / max(1, length)))


def activities(focus: Focus, core: int) -> list[Activity]:
    record, found = focus.record, []
    setters = dict(blocked(record, core, focus.position))
    for pipe in record.launch.target.kinds[record.launch.cores[core].kind].pipes:
        row = head(record, core, pipe, focus.position)
        if row is not None:
            instruction = record.instructions[row]
            progress = _progress(record, row, record.time_at(focus.position))
            found.append(Activity(row, instruction, row in setters, setters.get(row), round(progress, 3)))
    return found


def shown_stack(focus: Focus, instruction: Instruction) -> Stack:
    return lead_first(instruction.stack, focus.lead(instruction.stack))


def shown_line(focus: Focus, instruction: Instruction) -> int:
    return next((frame.line for frame in shown_stack(focus, instruction)), 0)


def awaited_call(instruction: Instruction) -> str:
    """For a queue's wait, name the call that releases it: a `DeQue` waits for an `EnQue`, the rest for `FreeTensor`."""
    if not (instruction.slot and instruction.waits):
        return ""
    return "EnQue" if instruction.slot.state == "dequeued" else "FreeTensor"


def short_flag_name(record: Record, flag: Flag) -> str:
    """Name a flag for the pipe that waits for it: by who sets it, and by its number if the kernel gave it one."""
    if flag == REQUESTS:
        return "a request"
    if flag.event == INNER_EVENT or record.launch.target.event_ids == 1:
        return flag.source
    return f"{'flag' if flag.source == OTHER_CORES else flag.source} #{flag.event}"


def launch_overhead(record: Record) -> int:
    """Give the cycles before the first instruction, which the pictures leave out. A measured profile keeps its own."""
    return record.first_time if record.launch.target.costs.basis in ("estimated", "random") else 0


def is_stuck(focus: Focus, activity: Activity) -> bool:
    """Say whether this is a wait that never ends, in a run that was not merely cut short."""
    return activity.is_blocked and activity.row >= focus.record.steps and not focus.record.cut_short


def core_role(launch: Launch, core: int) -> str:
    """Name a core within a mixed block: "cube", "vector 1"."""
    _, kind, subblock = launch.cores[core]
    return f"{kind} {subblock}" if launch.target.kinds[kind].per_mixed_block > 1 else kind


def core_label(focus: Focus, core: int) -> str:
    launch = focus.record.launch
    return f"core {core}" + (f": {core_role(launch, core)}" if launch.core_type == "mix" else "")


def busy_pipes(focus: Focus, core: int) -> list[str]:
    launch = focus.record.launch
    return [pipe for pipe in launch.target.kinds[launch.cores[core].kind].pipes if len(focus.steps(core, pipe))]


def part_name(record: Record, access: Access) -> str:
    """Name a part of an array as NumPy would index it, or else by the flat range that it lies in."""
    if not 0 <= access.array < len(record.launch.arrays):
        return "no array"
    array = record.launch.arrays[access.array]
    first, last = access.low // array.dtype.itemsize, (access.high - 1) // array.dtype.itemsize
    if len(array.shape) == 2 and array.shape[1]:
        (top, left), (bottom, right) = divmod(first, array.shape[1]), divmod(last, array.shape[1])
        if (bottom - top + 1) * (right - left + 1) * array.dtype.itemsize == access.pattern.size_bytes:
            return f"{array.name}[{top if top == bottom else f'{top}:{bottom + 1}'}, {left}:{right + 1}]"
    return f"{array.name}{'.flat' if len(array.shape) > 1 else ''}[{first}:{last + 1}]"
