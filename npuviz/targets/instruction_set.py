"""Which instructions a chip has, and the element types that they take there."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

from npuviz.targets.static_rules.terms import StaticRules


class Feature(Enum):
    """A path or a form of an instruction that only some chips have."""

    L1_TO_GM = auto()
    UB_TO_L1 = auto()
    L0C_TO_UB = auto()
    L0C_TO_PLAIN_L1 = auto()  # to an ND or DN Mat tile
    LOAD_DN_TO_NZ = auto()
    LOAD_SPLITTING_CHANNELS = auto()  # from plain channels to groups of C0, such as NHWC to NC1HWC0
    TRANSPOSE_JOINING_CHANNELS = auto()  # TTRANS from groups of C0 to plain channels
    TRANSPOSE_TO_3D_FILTER = auto()
    VECTOR_REPEATS = auto()  # vector intrinsics that work on UB, with a mask register, repeats and strides
    FP8_PRODUCTS = auto()
    MX_FORMATS = auto()  # small floats in groups that share a scale, and the buffers in L0 for those scales
    CROSS_CORE_WAIT_ON_PIPE = auto()  # `wait_flag_dev` that blocks only one pipe


@dataclass(frozen=True, kw_only=True)
class InstructionSet:
    """A list of element types is their C++ names, with spaces between, in the order in which findings give them."""

    lacks: frozenset[str | Feature] = frozenset()  # instructions by name, and features
    # By instruction, or by "INSTRUCTION.part" for a further operand or form. A builder holds those that PTO fixes.
    dtypes: Mapping[str, str] = field(default_factory=dict)
    # By the source's type: what TCVT makes of it, what FIX quantises it to, and what it becomes in a Bias tile.
    conversions: Mapping[str, str] = field(default_factory=dict)
    quantisations: Mapping[str, str] = field(default_factory=dict)
    bias_conversions: Mapping[str, str] = field(default_factory=dict)
    acc_store_layouts: tuple[str, ...] = ()  # of the tensors that an Acc tile can be stored to
    # PTO itself guards the L1 forms of these with `__DAV_CUBE__`, so that a mixed kernel need not.
    guarded_l1_forms: frozenset[str] = frozenset()
    static_rules: StaticRules = field(default_factory=dict)  # what PTO's headers assert as a kernel is compiled


def each(instructions: str, dtypes: str) -> dict[str, str]:
    return dict.fromkeys(instructions.split(), dtypes)
