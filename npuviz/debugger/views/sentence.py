"""One sentence that says what is happening now."""

from npuviz.checks.advice import flag_name
from npuviz.debugger.focus import Focus
from npuviz.debugger.views.pipes import (
    Activity,
    activities,
    awaited_call,
    core_role,
    is_stuck,
    launch_overhead,
    shown_line,
)
from npuviz.engine.blocked_pipes import lacking
from npuviz.isa.base import Instruction
from npuviz.targets import Target

Part = tuple[str, str]  # text, and the pipe that it names, if any


def _at(focus: Focus, instruction: Instruction) -> str:
    return f" at line {line}" if (line := shown_line(focus, instruction)) else ""


def _clause(focus: Focus, activity: Activity) -> list[Part]:
    instruction, record = activity.instruction, focus.record
    if activity.is_blocked:
        chip = record.launch.target
        verb, participle = chip.words.set, chip.words.was_set
        if activity.setter is None:
            never = f"which is not {participle} before the run stops"
            release = never if record.cut_short else f"which nothing will {verb}"
        else:
            core = int(record.core[activity.setter])
            same_block = record.launch.cores[core].block == record.launch.cores[focus.core].block
            who = (
                "" if core == focus.core else f" by {core_role(record.launch, core) if same_block else f'core {core}'}"
            )
            at = _at(focus, record.instructions[activity.setter])
            release = f"whose {verb}{at} never runs" if is_stuck(focus, activity) else f"to be {participle}{who}{at}"
        text = f" waits for {flag_name(chip, lacking(record, activity.row))} ({release})"
        if instruction.slot and activity.setter is not None and not is_stuck(focus, activity):
            text = f" waits for the {awaited_call(instruction)} of {instruction.slot.buffer.name}{at}"
    else:
        text = " waits for the other pipes" if instruction.barrier == "core" else f" {instruction.phrase}"
    return [(instruction.pipe, instruction.pipe), (text, "")]


def _deed(chip: Target, done: Instruction) -> str:
    if done.slot:
        return f"finished the {done.op} of {done.slot.buffer.name}"
    if done.origin == "compiler":
        return "passed sync that the compiler added"
    if done.works or not (done.waits or done.sets):
        return f"finished {done.op}"
    if done.waits:
        return f"taken {flag_name(chip, done.waits[0])}"
    return f"{chip.words.was_set} {flag_name(chip, done.sets[0].flag)}"


def sentence(focus: Focus) -> list[Part]:
    record, core = focus.record, focus.core
    now = activities(focus, core)
    shown = [item for item in now if item.is_work] + [item for item in now if item.is_blocked]
    shown = shown or now
    last, rows = focus.last_step(), record.rows_of(core)
    if not len(rows):
        return [(f"Core {core} issues no instruction.", "")]
    if last is None and not now:
        first = int(rows[record.issued[rows].argmin()])
        if 0 <= record.start[first] <= record.time_at(focus.position) + record.instructions[first].scalar_cycles:
            issuer = record.launch.target.issue_pipe
            return [(f"Core {core} starts: ", ""), (issuer, issuer), (" runs the kernel's first lines.", "")]
        return [(f"Core {core} has not started: its block waits for a core to come free.", "")]
    if focus.done() == len(focus.steps(core)) and any(is_stuck(focus, item) for item in now):
        parts = [("! Deadlock: ", "fault")]
    elif last is None:
        parts = [(f"Core {core} starts: ", "")]
    elif not now and focus.done() == len(rows):
        ending = "stopped early" if core in record.unfinished_cores else "has finished"
        final = record.instructions[last].op + _at(focus, record.instructions[last])
        time = f"{record.end[last] - launch_overhead(record):,} {record.launch.target.costs.unit}"
        return [(f"Core {core} {ending} with {final}, after {time}.", "")]
    else:
        done = record.instructions[last]
        deed = _deed(record.launch.target, done) + _at(focus, done)
        parts = [(done.pipe, done.pipe), (f" has {deed}{'; now ' if shown else ''}", "")]
    for number, activity in enumerate(shown):
        if number:
            turns_to_waits = activity.is_blocked and shown[number - 1].is_work
            parts.append((", while " if turns_to_waits else " and " if number == len(shown) - 1 else ", ", ""))
        parts += _clause(focus, activity)
    return [*parts, (".", "")]


def text(focus: Focus) -> str:
    return "".join(part for part, _ in sentence(focus))
