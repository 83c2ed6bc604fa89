"""Files that the vendor's profiler wrote, against facts that a separate script found in them."""

from collections import Counter

import pytest
from support.msprof import covered, rows, sample

import npuviz

OURS = {"SCALAR": "S", "VEC": "V", "FC": "FLOWCTRL"}


def ours(by_pipe):
    return {OURS.get(pipe, pipe): value for pipe, value in by_pipe.items()}


@pytest.mark.parametrize("folder", ["dump_910b_flags", "dump_full_run"])
def test_dumps(folder):
    path, expected = sample(folder)
    facts = expected[f"{folder}/core0.veccore0.instr_log.dump"]
    loaded, joined = npuviz.load_profile(path), facts["joined_with_popped_log_by_pc"]
    ends = rows(loaded.timeline, "pipe", "end") + rows(loaded.marks, "pipe", "end")
    assert Counter(pipe for pipe, _ in ends) == ours(facts["records_per_pipe"])
    assert (min(end for _, end in ends), max(end for _, end in ends)) == (facts["first_tick"], facts["last_tick"])
    assert loaded.timeline.sizes["step"] == joined["pairs"]
    pipes = dict(loaded.timeline.groupby("pipe"))
    assert {pipe: (it.end - it.start).sum() for pipe, it in pipes.items()} == ours(joined["summed_cycles_per_pipe"])
    assert {pipe: len(covered(it)) for pipe, it in pipes.items()} == ours(joined["union_cycles_per_pipe"])
    if flag := facts.get("wait_flag"):
        [wait] = rows(loaded.waits, "source", "pipe", "event", "start", "end")
        assert wait == (flag["source"], OURS[flag["destination"]], flag["id"], flag["start_tick"], flag["end_tick"])
        assert loaded.timeline.end[loaded.waits.set_step] == flag["set_end_tick"]
    else:  # this log has no mnemonics
        assert loaded.waits.source.values.tolist() == ["MTE2", "MTE2", "V"] and (loaded.waits.set_step >= 0).all()
        assert loaded.profile().cores.busy.sel(pipe="MTE2") == joined["union_cycles_per_pipe"]["MTE2"]


def test_a_boards_visualize_data():
    path, expected = sample(name := "board_910b4_mix/visualize_data.bin")
    loaded, facts = npuviz.load_profile(path), expected[name]
    assert loaded.info["blocks"] == tuple(zip(facts["block_types"], facts["block_sizes"], strict=True))
    for key in ("soc", "op_type", "block_dim", "duration_us"):
        assert str(loaded.info[key]) == str(facts[key])
    elapsed = {
        (block, f"{kind}{subblock}"): cycles
        for block, kind, subblock, cycles in rows(loaded.profile().cores, "block", "kind", "subblock", "elapsed")
    }
    assert elapsed == {(at, core): it for at, row in enumerate(facts["cycles_per_subcore"]) for core, it in row.items()}
    assert loaded.info["clock_mhz"] == 1650 and loaded.profile().cores.busy.sel(core=0, pipe="FIX") == 217412
