"""What the records of a C++ kernel carry out of its sandbox."""

import numpy as np
from support import kinds

from npuviz.isa.base import Instruction
from npuviz.isa.table import INSTRUCTIONS, Declaration


def test_names_of_any_length_arrive_whole(load_cpp, monkeypatch):
    names = ["I" + "n" * (length - 1) for length in (1, 7, 8, 9, 23, 24, 25, 1000)]

    def build(call, **options):
        assert options == {call.op: len(call.op)}
        return Instruction("S", 1, "does nothing")

    calls = []
    for name in names:
        monkeypatch.setitem(INSTRUCTIONS, name, Declaration(name, "S", "", build))
        issue = f'npuviz::issue("{name}", npuviz::Keyword{{"{name}", {len(name)}}});'
        calls += [issue, f'{{ npuviz::WrittenAs as("{name.upper()}"); {issue} }}']
    source = f"__global__ AICORE void named(int* out) {{ {' '.join(calls)} *out = 1; }}"
    run = load_cpp(source).launch(np.zeros(1, np.int32), core_type="vector")
    assert list(run.timeline.op.values[:-1]) == [spelling for name in names for spelling in (name, name.upper())]
    assert kinds(run) == []
