"""The sync that the vendor's compiler adds to Ascend C (`--cce-auto-sync`, which is on by default).

On a vector core it orders dependent calls on tensors: V after V by a barrier, and the scalar unit with V, MTE2 and
MTE3, either way, by a flag. It adds nothing between V, MTE2 and MTE3, and it does not see through plain pointers.
"""

from collections.abc import Callable
from functools import partial

from npuviz.frontends.compiler_sync import compiled
from npuviz.frontends.compiler_sync.plain import CompilerSync, Orderings
from npuviz.isa.base import Stream
from npuviz.targets import Target


def for_launch(target: Target) -> Callable[[Stream, bytearray], Stream]:
    """Give what adds it to each of a launch's streams."""
    orderings, loop = Orderings(target), compiled.load()
    if loop is None:
        return partial(CompilerSync, orderings)
    return partial(compiled.CompiledSync, compiled.Descriptions(loop, orderings))
