"""Which cores run each kernel of a host wrapper whose kernels are of different types."""

from collections.abc import Mapping

from npuviz.frontends.cpp.build import Build
from npuviz.frontends.cpp.cores import Block
from npuviz.frontends.cpp.launch_sites import Launched

_VECTOR, _CUBE, _MIXED = Block(0, 1), Block(1, 0), Block(1, 2)
_BY_CORE_TYPE = {block.core_type: block for block in (_VECTOR, _CUBE, _MIXED)}


def of_wrapper(builds: Mapping[str, Build], inferred: str, *, is_ascendc: bool) -> dict[str, Block]:
    """Give each kernel's block by its symbol; or nothing, if one type does for all or some kernel's is unclear.

    `inferred` is the core type that the wrapper's code suggests when taken as a whole.
    """
    by_kind = {kind: {kernel.symbol: kernel for kernel in build.kernels} for kind, build in builds.items()}
    if len(by_kind) < 2 or by_kind["cube"].keys() != by_kind["vector"].keys():
        return {}
    declared = {block for build in builds.values() for block in build.blocks}
    whole = next(iter(declared)) if len(declared) == 1 else _MIXED if declared else _BY_CORE_TYPE[inferred]
    blocks = {}
    for symbol in by_kind["cube"]:
        halves = {kind: kernels[symbol] for kind, kernels in by_kind.items()}
        own = {Block(*block) for half in halves.values() for block in half.blocks}
        if len(own) > 1:
            return {}
        blocks[symbol] = own.pop() if own else _inferred(halves, whole, is_ascendc)
    return {} if len(declared) < 2 and set(blocks.values()) <= {whole} else blocks


def _inferred(halves: Mapping[str, Launched], whole: Block, is_ascendc: bool) -> Block:
    """Infer as for an entry. But among mixed kernels, one that tells a block's cores apart is taken for mixed too."""
    mixed = whole if whole.core_type == "mix" else _MIXED
    working = [kind for kind, half in halves.items() if kind in half.work]
    if len(working) > 1 or any("cross_core" in half.work for half in halves.values()):
        return mixed
    if whole.core_type != "mix":
        return _BY_CORE_TYPE[working[0]] if working else whole
    kind = working[0] if working else "vector"
    other = halves["cube" if kind == "vector" else "vector"]
    other_has_a_part = other.stores_scalars and other.digest != halves[kind].digest and not (is_ascendc and working)
    reads_subblock = kind == "vector" and halves[kind].reads_subblock
    return mixed if other_has_a_part or reads_subblock else _BY_CORE_TYPE[kind]
