"""Runs as traces and as channel records."""

import json
import struct
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import hand_over
from support.msprof import covered, rows, stream_add
from support.trace_processor import trace_processor

import npuviz
from npuviz import pto
from npuviz.formats.msprof import channel_records

SYNC = ["set_flag", "wait_flag", "pipe_barrier"]


@pytest.fixture(scope="module")
def run():
    return stream_add(tiles=9, block_dim=3)


@pytest.fixture(scope="module")
def mixed():
    @npuviz.kernel
    def meet():
        pto.SYNCALL(pto.SyncCoreType.Mix)
        hand_over(pto.PIPE_MTE2, pto.PIPE_S)

    return meet.launch(block_dim=2, core_type="mix")


def test_a_trace_is_in_the_merged_dialect(run, tmp_path):
    run.to_trace(path := tmp_path / "trace.json")
    trace, timeline = json.loads(path.read_text()), run.timeline
    assert (trace["profilingType"], trace["displayTimeUnit"]) == ("op", "ns")
    assert "estimated" in trace["otherData"]["times"]
    events = [event for event in trace["traceEvents"] if event["ph"] != "M"]
    assert {event["pid"] for event in events} == {f"core{core}.veccore0" for core in range(3)}
    flags = int((timeline.op == "wait_flag").sum())
    counts = Counter((event["name"], event["ph"]) for event in events)
    assert {counts[name, phase] for name in ("SET_FLAG", "WAIT_FLAG") for phase in "BE"} == {flags}
    assert counts["flow", "s"] == counts["flow", "t"] == flags
    assert "PIPE:MTE2,TRIGGERPIPE:VEC,FLAGID:1," in {event.get("args", {}).get("detail") for event in events}
    for event in (event for event in events if event["name"] == "TADD"):
        step = timeline.isel(step=event["args"]["step"])
        assert event["tid"] == "VECTOR" and event["args"]["code"].endswith(f"stream_add.cpp:{step.line.item()}")
        times = np.array([step.start, step.end]) / timeline.attrs["clock_mhz"]
        assert np.allclose([event["ts"], event["ts"] + event["dur"]], times, atol=0.003)


def test_mindstudio_insight_would_keep_every_step(mixed, tmp_path):
    """Its parser keeps each X event, and joins a B and an E, by their id, only for a core's own flags."""
    mixed.to_trace(path := tmp_path / "trace.json")
    events = json.loads(path.read_text())["traceEvents"]
    halves = Counter((event["name"], event["id"]) for event in events if event["ph"] in "BE")
    assert {name for name, _ in halves} == {"SET_FLAG", "WAIT_FLAG"} and set(halves.values()) == {2}
    whole = [event for event in events if event["ph"] == "X" and "args" in event]
    assert {"SET_CROSS_CORE", "WAIT_FLAG_DEV"} <= {event["name"] for event in whole if event["dur"] > 0}
    assert len(whole) + len(halves) == mixed.timeline.sizes["step"]


@pytest.mark.parametrize("name", ["run", "mixed"])
def test_a_trace_reads_back_as_the_run_and_as_an_estimate(name, request, tmp_path):
    run = request.getfixturevalue(name)
    run.to_trace(tmp_path / "trace.json")
    loaded, columns = npuviz.load_profile(tmp_path), ("core", "pipe", "start", "end", "file", "line")
    assert sorted(rows(loaded.timeline, *columns)) == sorted(rows(run.timeline, *columns))
    assert (loaded.waits.set_step >= 0).all() and loaded.profile().cycles == run.profile().cycles
    assert "estimated" in repr(loaded) and "measured" not in repr(loaded) and "simulator" not in repr(loaded)


def test_a_run_that_hangs_is_written_as_far_as_it_got(tmp_path):
    @npuviz.kernel
    def hang():
        hand_over(pto.PIPE_MTE2, pto.PIPE_V)
        pto.wait_flag(pto.PIPE_MTE2, pto.PIPE_V, 0)

    hang.launch().to_trace(path := tmp_path / "trace.json")
    assert npuviz.load_profile(path).timeline.op.values.tolist() == ["SET_FLAG", "WAIT_FLAG"]
    with pytest.raises(npuviz.Error, match="no folder"):
        hang.launch().to_trace(tmp_path / "missing/trace.json")


@pytest.mark.browser
def test_perfetto_takes_every_slice_and_arrow(run, mixed, tmp_path):
    with trace_processor() as perfetto:
        for one in (run, mixed):
            one.to_trace(path := tmp_path / "trace.json")
            perfetto.load(path)
            assert perfetto.rows("select name from stats where value > 0 and severity != 'info'") == []
            slices = perfetto.rows("select name from slice where depth = 0 and dur > 0")
            assert len(slices) == one.timeline.sizes["step"]
            arrows = perfetto.rows(
                "select a.name, ifnull(stall.name, b.name) from flow join slice a on a.id = slice_out "
                "join slice b on b.id = slice_in left join slice stall on stall.id = b.parent_id"
            )
            assert len(arrows) == path.read_text().count('"ph":"s"') > 0
            assert all(source.startswith("SET_") and target.startswith("WAIT_") for source, target in arrows)


def _busy(data):
    """Decode busy masks the slow way: for each bit, the cycles in which it is set."""
    found, time, mask = {bit: set() for bit in range(7)}, 0, 0
    for cycles, rest in struct.iter_unpack("<HH", data):
        assert rest >> 12 == 15
        for bit in found:
            found[bit].update(range(time, time + cycles) if mask >> bit & 1 else ())
        time, mask = time + cycles, rest & 0xFFF
    assert mask == 0
    return found


def _work(timeline, core, pipe):
    return covered(timeline.isel(step=(timeline.core == core) & (timeline["pipe"] == pipe) & ~timeline.op.isin(SYNC)))


def test_the_channels_serve_each_cores_busy_pipes(run):
    channels = run.channels()
    assert [(int(it), it.name) for it in channels.ids[::17]] == [(11, "GROUP0_AIC"), (28, "GROUP5_AIV1")]
    assert (channels.core_count, channels.frequency_mhz) == (24, run.timeline.attrs["clock_mhz"])
    assert channels.poll() == ()
    for channel in channels.ids:
        channels.start(channel)
    data = dict.fromkeys(channels.poll(), b"")
    assert list(data) == [12, 13, 15]
    while ready := channels.poll():
        for channel in ready:
            data[channel] += (part := channels.read(channel, 10))
            assert len(part) in (4, 8)
    for core, channel in enumerate(data):
        busy = _busy(data[channel])
        assert [busy[bit] for bit in (1, 4, 5)] == [_work(run.timeline, core, pipe) for pipe in ("V", "MTE2", "MTE3")]
    channels.stop("GROUP0_AIV0")
    for call, cause in [
        (lambda: channels.read(12), "GROUP0_AIV0 is not started"),
        (lambda: channels.start(13), "started already"),
        (lambda: channels.start(43), "no channel 43"),
        (lambda: channels.start(12, mode=1), "program counters"),
        (lambda: channels.read(13, 3), "at least 4"),
    ]:
        with pytest.raises(npuviz.Error, match=cause):
            call()


def test_the_channels_round_trip_through_timeline_bin(run, tmp_path):
    run.channels().save(path := tmp_path / "timeline.bin.0")
    loaded = npuviz.load_profile(path)
    assert path.stat().st_size == 3 * (8 + 2 * 2**20)
    for core in range(3):
        for pipe in ("MTE2", "V", "MTE3"):
            assert _work(loaded.timeline, core, pipe) == _work(run.timeline, core, pipe)
    assert loaded.timeline.attrs["unit"] == "npuviz-estimated cycles"
    assert loaded.info["clock_mhz"] == run.timeline.attrs["clock_mhz"]


def test_a_channel_covers_the_later_blocks_that_its_core_runs():
    run = stream_add(tiles=96, block_dim=96)
    channels = run.channels()
    channels.start(12)
    assert len(_busy(channels.read(12))[1]) == 2 * len(_work(run.timeline, 0, "V"))


@given(
    st.lists(st.tuples(st.sampled_from([0, 1, 7, 65535, 65536, 131070]), st.sampled_from([0, 3, 65535])), max_size=3)
)
def test_records_bridge_long_gaps(spans):
    starts, lengths = np.array(spans, np.int64).reshape(-1, 2).T
    busy = _busy(channel_records.encoded({"FIX": (starts, starts + lengths)}))
    assert busy[6] == {cycle for start, length in spans for cycle in range(start, start + length)}
