"""Which line of a call stack to show first: the user's own, and not the inside of a helper or of a library."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from npuviz.isa.base import Frame, Instruction, Stack
from npuviz.isa.operands import GM

_QUOTED_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*"([^"\n]+)"', re.MULTILINE)
_LAUNCH = re.compile(r"[\w>] *<<<")


@dataclass
class _Call:
    """What is issued inside one call, over the whole run."""

    places: set[Stack] = field(default_factory=set)
    working_places: set[Stack] = field(default_factory=set)
    loads: bool = False
    stores: bool = False
    uses_queues: bool = False

    def add(self, instruction: Instruction) -> None:
        self.places.add(instruction.stack)
        if instruction.works:
            self.working_places.add(instruction.stack)
        self.loads |= any(access.memory == GM for access in instruction.reads)
        self.stores |= any(access.memory == GM for access in instruction.writes)
        self.uses_queues |= instruction.slot is not None


class OwnCode:
    """Follows a stack inwards from the kernel's entry, and stops at the first call of a helper.

    docs/findings/README.md states the rule for users.
    """

    def __init__(self, instructions: Iterable[Instruction], sources: Mapping[str, str]) -> None:
        self._calls: dict[Stack, _Call] = defaultdict(_Call)  # by the stack of the calling line
        self._callers: dict[Frame, set[Frame]] = defaultdict(set)
        self._places: set[Stack] = set()
        for instruction in instructions:
            stack = instruction.stack
            self._places.add(stack)
            for at in range(1, len(stack)):
                self._calls[stack[at:]].add(instruction)
                self._callers[stack[at - 1]].add(stack[at])
        self._places.discard(())
        self._launches = {
            (file, number)
            for file, text in sources.items()
            for number, line in enumerate(text.split("\n"), 1)
            if _LAUNCH.search(line)
        }
        entries = (stack[self._entry(stack)].file for stack in self._places)
        self._folders = _own_folders({*list(sources)[:1], *entries}, sources)

    def lead(self, stack: Stack) -> int:
        """Give the index of the frame to show first."""
        return next((at for at in range(self._entry(stack), 0, -1) if self._calls_helper(stack, at)), 0)

    def _entry(self, stack: Stack) -> int:
        """Give the index of the kernel's own frame. Those beyond it are a host wrapper's."""
        return next((at - 1 for at in range(1, len(stack)) if stack[at][:2] in self._launches), len(stack) - 1)

    def _calls_helper(self, stack: Stack, at: int) -> bool:
        caller, inner = stack[at], stack[at - 1]
        if inner.file != caller.file and os.path.dirname(inner.file) not in self._folders:
            return True
        if stack not in self._places:  # a fault of scalar code, whose function is not known by what it issues
            return False
        call, is_reused = self._calls[stack[at:]], len(self._callers[inner]) > 1
        if len(call.places) == len(self._places):  # the call is the whole kernel
            return False
        if inner.file != caller.file:
            is_body = call.uses_queues or (call.loads and call.stores)
            return is_reused or not is_body
        if call.uses_queues or len(call.working_places) > 1:
            return False
        # It wraps one instruction, or one set and its wait.
        return is_reused or len(call.places) <= (1 if call.working_places else 2)


def _own_folders(entry_files: set[str], sources: Mapping[str, str]) -> set[str]:
    """Give the folders of the kernel's files, and of the headers that the compiler finds from them with no -I."""
    folders = {os.path.dirname(file) for file in entry_files}
    unread = set(sources)
    while own := [file for file in unread if os.path.dirname(file) in folders]:
        unread -= set(own)
        for file in own:
            for name in _QUOTED_INCLUDE.findall(sources[file]):
                if (header := os.path.normpath(os.path.join(os.path.dirname(file), name))) in sources:
                    folders.add(os.path.dirname(header))
    return folders


def lead_first(stack: Stack, lead: int) -> Stack:
    """Put a stack in the order in which it is shown: the leading line, the instruction's own, and then the rest."""
    return (*stack[lead : lead + 1], *stack[:lead], *stack[lead + 1 :])
