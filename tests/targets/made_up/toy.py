"""A chip that does not exist, described as the real ones are: A2A3 with small memories and some of A5's ways."""

from dataclasses import replace

from npuviz.targets.ascend import core_kinds, memories
from npuviz.targets.families.a2a3 import TARGET as A2A3
from npuviz.targets.instruction_set import each
from npuviz.targets.model import Product

TARGET = replace(
    A2A3,
    name="toy",
    memories=memories(ub_kib=16, l0c_kib=32, bias_kib=1, scaling_kib=1),
    kinds=core_kinds(2, "C220"),
    unordered_pipes=frozenset({"MTE2", "MTE3", "M"}),
    rules=replace(A2A3.rules, descends_by_negating=False, left_layout="NZ"),
    instructions=replace(
        A2A3.instructions,
        lacks=A2A3.instructions.lacks | {"TABS"},
        dtypes={**A2A3.instructions.dtypes, **each("TNEG", "half")},
        static_rules={},  # it has no headers of its own to assert them
    ),
    products={"TOY1": Product(1, 500, 8)},
)
