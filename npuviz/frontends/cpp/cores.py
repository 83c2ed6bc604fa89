"""The cores that an Ascend C kernel asks for, with `__vector__`, `__mix__`, `KERNEL_TASK_TYPE` and their kin."""

import re
from dataclasses import replace
from typing import NamedTuple

from npuviz.frontends.cpp.ir import SYMBOL, Module
from npuviz.targets import Target

# include/ascendc/kernel_type.hpp leaves these in the IR.
_ANNOTATION = re.compile(rf"\{{ ptr ({SYMBOL}), ptr @[\w.]+, ptr @[\w.]+, i32 \d+, ptr (@\.args[\w.]*) \}}")
_TASK_TYPE = re.compile(r"@_ZN6npuviz9task_typeILb([01])ELi(\d)ELi(\d)E")


class Block(NamedTuple):
    """How many cores of each kind make a block."""

    cubes: int
    vectors: int

    @property
    def core_type(self) -> str:
        return "mix" if self.cubes and self.vectors else "cube" if self.cubes else "vector"

    def on(self, target: Target) -> Target:
        """Give the chip as a launch of such blocks sees it."""
        vector = target.kinds["vector"]
        if self.core_type != "mix" or self.vectors == vector.per_mixed_block:
            return target
        return replace(target, kinds={**target.kinds, "vector": replace(vector, per_mixed_block=self.vectors)})


def declared(module: Module, reachable: set[str]) -> list[Block]:
    """List the blocks that these functions declare. The type for a tiling key overrides the default."""
    calls = [match for symbol in reachable if (match := _TASK_TYPE.match(symbol))]
    calls = [match for match in calls if match[1] == "1"] or calls
    blocks = {Block(int(match[2]), int(match[3])) for match in calls}
    annotations = re.search(r"^@llvm\.global\.annotations = .*", module.text, re.MULTILINE)
    for function, values in _ANNOTATION.findall(annotations[0]) if annotations and not calls else ():
        counts = re.search(rf"^{re.escape(values)} = .*\{{ i32 (\d+), i32 (\d+) \}}", module.text, re.MULTILINE)
        if counts and function in reachable:
            blocks.add(Block(int(counts[1]), int(counts[2])))
    return sorted(blocks)
