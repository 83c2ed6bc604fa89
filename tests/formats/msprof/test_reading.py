"""Each of the profiler's formats, from small files whose contents are known."""

import copy
import json

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from support.msprof import (
    INSTRUCTIONS,
    LINES,
    OPERATOR,
    PIPE_USE,
    PROGRAM,
    block,
    chunk,
    covered,
    dump,
    merged_trace,
    per_core_trace,
    rows,
    stream_add,
    written,
)

import npuviz
from npuviz.formats.msprof import reading

CORE = "core0.veccore0"
TIMELINES = {
    "merged": {"trace.json": merged_trace()},
    "per core": {f"{CORE}/trace.json": per_core_trace()},
    "blocks": {"visualize_data.bin": block(1, "int a;", b"add.cpp") + block(2, merged_trace())},
    "dumps": {f"dump/{CORE}.instr_popped_log.dump": dump(2), f"dump/{CORE}.instr_log.dump": dump(3)},
}


@pytest.mark.parametrize("whole_folder", [False, True])
@pytest.mark.parametrize("form", TIMELINES)
def test_every_form_of_a_timeline_reads_the_same(tmp_path, form, whole_folder):
    paths = [written(tmp_path, name, content) for name, content in TIMELINES[form].items()]
    loaded = npuviz.load_profile(tmp_path if whole_folder else paths[0])
    ours = {"SCALAR": "S", "VECTOR": "V", "MTE2": "MTE2"}
    assert rows(loaded.timeline, "pipe", "op", "start", "end") == [(ours[row[0]], *row[1:4]) for row in PROGRAM]
    assert rows(loaded.waits, "pipe", "source", "event", "step", "set_step") == [("V", "MTE2", 1, 4, 3)]
    cores = loaded.profile().cores
    assert cores.busy.sel(pipe="MTE2") == 1207 - 710 and cores.stall.sel(pipe="V") == 1209 - 721
    if form != "dumps":
        assert rows(loaded.timeline, "file", "line") == [("C:/kernels/add.cpp", 10 + at) for at in range(6)]
        assert (loaded.info["clock_mhz"], loaded.info["clock_source"]) == (1800, "inferred")
    for shown in (repr(loaded), loaded._repr_html_()):
        assert "simulator cycles" in shown and "estimate" not in shown


def test_a_timeline_has_a_runs_variables_and_stands_beside_it(tmp_path):
    run = stream_add()
    loaded = npuviz.load_profile(written(tmp_path, "trace.json", merged_trace(["core3.veccore1", "core1.cubecore0"])))
    for name, variable in run.timeline.data_vars.items():
        assert loaded.timeline[name].dims == variable.dims and loaded.timeline[name].dtype.kind == variable.dtype.kind
    assert rows(loaded.cores, "core", "name") == [(3, "core1.cubecore0"), (11, "core3.veccore1")]
    assert rows(loaded.marks, "pipe") == [("CACHEMISS",)] * 2
    assert loaded.profile().balance == 1 and "of core 3's time" in loaded.profile().bottleneck
    both = repr(loaded.beside(run))
    assert "simulator cycles" in both and "estimated cycles" in both


@given(st.lists(st.tuples(st.integers(0, 40), st.integers(0, 15)), min_size=1, max_size=12))
@pytest.mark.slow
def test_busy_time_is_the_union_however_instructions_overlap(tmp_path, spans):
    events = [_with(ts=start, dur=length)["traceEvents"][0] for start, length in spans]
    loaded = npuviz.load_profile(written(tmp_path, "trace.json", events), clock_mhz=1)
    assert sorted(rows(loaded.timeline, "start", "end")) == sorted((start, start + length) for start, length in spans)
    assert loaded.profile().cores.busy.sum() == len(covered(loaded.timeline)) and loaded._repr_html_()


def test_a_clock_that_the_files_do_not_show_is_called_an_assumption(tmp_path):
    trace = per_core_trace(1650)
    for event in trace["traceEvents"]:
        event |= {key: round(event[key], 3) for key in ("ts", "dur") if key in event}
    path = written(tmp_path, f"{CORE}/trace.json", trace)
    assert "assume 1850 MHz" in repr(npuviz.load_profile(path))
    assert npuviz.load_profile(path).timeline.start_us.values.tolist() == [round(row[2] / 1650, 3) for row in PROGRAM]
    told = npuviz.load_profile(path, clock_mhz=1650)
    assert not told.notes and np.allclose(told.timeline.end, [row[3] for row in PROGRAM], atol=2)
    written(tmp_path, f"{CORE}/{CORE}_instr_exe.csv", INSTRUCTIONS)
    assert npuviz.load_profile(tmp_path).info["clock_mhz"] == 1650


def test_halves_with_no_other_half_are_kept_apart(tmp_path):
    trace = merged_trace()
    trace["traceEvents"] = [it for it in trace["traceEvents"] if (it["name"], it["ph"]) != ("SET_FLAG", "E")]
    loaded = npuviz.load_profile(written(tmp_path, "trace.json", trace))
    assert "SET_FLAG" in loaded.marks.op and rows(loaded.waits, "set_step") == [(-1,)] and "1 of" in loaded.notes[0]
    alone = npuviz.load_profile(written(tmp_path, "one/instr_log.dump", dump(3) + "[info] [0000"))
    assert alone.marks.sizes["mark"] == 6 and "line 7" in alone.notes[0] and "Durations need both" in repr(alone)


def test_a_simulators_folder(tmp_path):
    for core in (CORE, "core1.veccore0"):
        written(tmp_path, f"simulator/{core}/{core}_instr_exe_20240429111143146.csv", INSTRUCTIONS)
        written(tmp_path, f"simulator/{core}/{core}_code_exe.csv", LINES)
        written(tmp_path, f"simulator/{core}/trace.json", per_core_trace())
    written(tmp_path, "simulator/trace.json", merged_trace([CORE, "core1.veccore0"]))
    written(tmp_path, "simulator/._trace.json", b"\0\5\x16\7")
    written(tmp_path, "dump/aicore_binary.o", b"\x7fELF")
    written(tmp_path, "simulator/core2.veccore0/core2.veccore0_code_exe.csv", "")
    written(tmp_path, "simulator/core3.veccore0/core3.veccore0_code_exe.csv", LINES.partition("\n")[0])
    loaded = npuviz.load_profile(tmp_path)
    assert loaded.timeline.sizes["step"] == 12 and ["`-g`" in note for note in loaded.notes] == [True, True]
    assert rows(loaded.instructions, "core", "op", "pc", "pipe", "calls", "cycles", "running_us", "detail")[4] == (
        (1, "VADD", 4116, "V", 32, 1728, 0.96, "Dtype:F16,Id:3")
    )
    assert rows(loaded.lines, "core", "file", "line", "cycles")[1] == (0, "C:/算子/add.cpp", 15, 1728)


def test_totals_alone_are_shown_and_never_drawn_as_busy_time(tmp_path):
    cores = {"Cores": [CORE, "core1.veccore0"]}
    counts = {"Instructions Executed": [0, 3], "Cycles": [0, 50]}
    data = block(3, cores | {"Files": [{"Source": "<b>.cpp", "Lines": [{"Line": 7, **counts}]}]})
    data += block(4, cores | {"Instructions": [{"Address": "0x10", "Source": "VADD a,b", "Pipe": "VECTOR", **counts}]})
    loaded = npuviz.load_profile(written(tmp_path, "renamed", data))
    assert rows(loaded.lines, "core", "line", "calls", "cycles") == [(1, 7, 3, 50)]
    assert rows(loaded.instructions, "op", "pc", "pipe", "detail") == [("VADD", 16, "V", "a,b")]
    assert "&lt;b&gt;.cpp:7" in loaded._repr_html_() and "VADD" in repr(loaded)
    with pytest.raises(npuviz.Error, match="neither a timeline nor"):
        loaded.profile()


def test_a_boards_folder(tmp_path):
    written(tmp_path, "OpBasicInfo.csv", OPERATOR)
    written(tmp_path, "PipeUtilization.csv", PIPE_USE)
    written(tmp_path, "ResourceConflictRatio.csv", "block_id,sub_block_id,aic_time(us),aic_wait,\n0,cube0,9,0.5,\n")
    written(tmp_path, "mine.csv", "a,b\n1,2\n")
    loaded = npuviz.load_profile(tmp_path)
    assert rows(loaded.counters, "kind", "aic_time(us)", "aic_wait")[0] == ("cube", 2, 0.5)
    profile = loaded.profile()
    assert profile.microseconds == 2.5 and profile.cores.elapsed.values.tolist() == [3600, 1800, 2700]
    assert dict(rows(profile.pipes, "pipe", "busy")) == {"cube M": 900, "vector MTE2": 585, "vector V": 270}
    assert "my_add" in repr(loaded) and "measured cycles" in repr(loaded) and "mine.csv" in loaded.notes[0]


def _resaved(text, delimiter, decimal):
    cells = [line.rstrip(",").split(",") for line in text.splitlines()]
    return "\r\n".join(
        delimiter.join(f"{float(cell):g}".replace(".", decimal) if cell[0].isdigit() else cell for cell in row)
        for row in cells
    )


@pytest.mark.parametrize(
    "data",
    [
        _resaved(PIPE_USE, ";", ",").encode("utf-8-sig"),
        _resaved(PIPE_USE.upper(), "\t", ".").encode("utf-16"),
        ("测量\n\n" + PIPE_USE + ",,,\nTotal,,2,3600\n").encode("gbk"),
        PIPE_USE.replace("0.250000", "25.00%").replace("3600", '"3,600"').replace("NA", ""),
        "\n".join(",".join(["who", *line.rstrip(",").split(",")[::-1]]) for line in PIPE_USE.splitlines()),
    ],
    ids=["semicolons", "unicode text", "title", "formatted", "other columns"],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, data):
    plain, again = (npuviz.load_profile(written(tmp_path, "t.csv", content)) for content in (PIPE_USE, data))
    xr.testing.assert_allclose(again.counters, plain.counters)


def test_channel_records(tmp_path):
    closing = [(1, value, 0) for value in range(0xD88, 0xE00, 0x11)]
    first = [(100, 0b10001, 15), (999, 0, 14), (10, 0b10000, 15), (5, 0x403, 4)]
    second = [(65535, 0b10000, 15), (50, 0, 15), (1, 0xC03, 4), (1, 7, 10), *closing, (1, 1, 15), (9, 0, 15)]
    written(tmp_path, "dump/timeline.bin.9", chunk(2, 1, first) + chunk(0, 0, [(0, 0b1000100, 15), (7, 0, 15)]))
    written(tmp_path, "dump/timeline.bin.10", chunk(2, 1, second))
    loaded = npuviz.load_profile(tmp_path)
    assert sorted(rows(loaded.timeline, "core", "pipe", "start", "end")) == [
        (0, "FIX", 0, 7),
        (0, "M", 0, 7),
        (7, "MTE2", 100, 65700),
        (7, "S", 100, 110),
    ]
    assert rows(loaded.marks, "op", "pipe", "start", "end") == [
        ("Region3", "MTE2", 115, 65701),
        ("MarkStamp7", "FIX", 65702, 65702),
    ]
    assert loaded.timeline.attrs["unit"] == "measured cycles" and loaded.info["clock_mhz"] == 1650
    assert loaded.profile().cores.stall.isnull().all()


def test_channel_records_that_mark_instructions(tmp_path):
    written(tmp_path, "dfx_region_map.txt", "region_id=1537,pipe=vector,a=1,pc=0x40,opcode=VADD\n")
    records = [(10, 0x601, 1), (1, 0x601, 4), (5, 0x601, 1), (4, 0x601, 4)]
    loaded = npuviz.load_profile(written(tmp_path, "timeline.bin.0", chunk(0, 1, records)))
    assert rows(loaded.timeline, "pipe", "op", "start", "end") == [("V", "VADD", 10, 16), ("MTE2", "Instr1537", 11, 20)]


def _with(**changes):
    return {"traceEvents": [{"name": "VADD", "ph": "X", "pid": CORE, "tid": "VECTOR", "ts": 1, "dur": 1} | changes]}


DAMAGED = [
    ("trace.json", "", "it is empty"),
    ("trace.json", json.dumps(merged_trace())[:-200], "cut short"),
    ("trace.json", '{"traceEvents": [}]   {}', "damaged at line 1"),
    ("trace.json", "[" * 100_000, "nested too deeply"),
    ("trace.json", {"a": 1}, "no list of `traceEvents`"),
    ("trace.json", {"traceEvents": []}, "no instructions"),
    ("trace.json", _with(ts="soon"), r"event 0 \(VADD\): its `ts` is 'soon'"),
    ("trace.json", _with(dur=-1), "`dur` is -1"),
    ("trace.json", _with(pid=2), "not one of `msprof op`"),
    ("visualize_data.bin", block(2, merged_trace())[:-9], "cut short: the block at byte 0"),
    ("visualize_data.bin", block(5, {}) + bytes(12), "byte 16 ends in 0x00"),
    ("visualize_data.bin", block(8, {}), "type 8: it has no 'core_memory_map'"),
    ("timeline.bin.0", chunk(0, 0, [(1, 1, 15)])[:-1], "cut short"),
    ("timeline.bin.0", chunk(6, 0, [(1, 1, 15)]), "group 6"),
    ("instr_log.dump", "hello", "no line of it is an instruction"),
    ("a.csv", PIPE_USE[:-30], "line 4 has 7 cells"),
    ("a.csv", INSTRUCTIONS[:-45], "line 3 is cut short"),
    ("a.csv", PIPE_USE.replace("3600", "####"), "line 2: `aic_total_cycles` is '####'"),
    ("a.csv", PIPE_USE.replace("vector1", "vector0"), "line 4: .* has a row already"),
    ("a.csv", INSTRUCTIONS.replace("cycles", "ticks"), "no column `cycles`"),
    ("a.csv", INSTRUCTIONS.partition("\n")[0], "no rows"),
    ("a.csv", "block_id;sub_block_id;aiv_time(us)\n0;vector0;1,502", "two ways"),
    ("a.csv", b"PK\x03\x04", "workbook"),
    ("notes.txt", "hello", "not a trace"),
]


@pytest.mark.parametrize(("name", "content", "cause"), DAMAGED, ids=[row[2] for row in DAMAGED])
def test_a_damaged_file_names_itself_and_the_cause(tmp_path, name, content, cause):
    with pytest.raises(npuviz.SourceError, match=f"{name}: .*{cause}"):
        npuviz.load_profile(written(tmp_path, name, content))


def test_paths_that_are_not_one_profile(tmp_path):
    for path, cause in [(tmp_path, "there is no trace.json"), (tmp_path / "x", "no such file"), (None, "not None")]:
        with pytest.raises(npuviz.Error, match=cause):
            npuviz.load_profile(path)
    for launch in ("Add/0", "Add/1"):
        written(tmp_path, f"{launch}/simulator/trace.json", merged_trace())
    with pytest.raises(npuviz.SourceError, match=r"2 profiles.*Add.0, Add.1"):
        npuviz.load_profile(tmp_path)
    with pytest.raises(npuviz.ArgumentError, match="megahertz"):
        npuviz.load_profile(tmp_path / "Add/0", clock_mhz=1.8e9)


def _reads_or_is_refused(path):
    try:
        loaded = npuviz.load_profile(path)
    except npuviz.SourceError as error:
        assert path.name in str(error)
    else:
        assert (loaded.timeline.end >= loaded.timeline.start).all() and loaded._repr_html_()


@pytest.mark.parametrize("whole", [INSTRUCTIONS, PIPE_USE, OPERATOR, dump(3), block(2, merged_trace())], ids=range(5))
@given(at=st.integers(0, 2000), length=st.integers(0, 30), junk=st.binary(max_size=4))
@pytest.mark.slow
def test_no_damage_to_the_bytes_crashes_a_reader(tmp_path, whole, at, length, junk):
    data = whole if isinstance(whole, bytes) else whole.encode()
    at %= len(data)
    _reads_or_is_refused(written(tmp_path, "file", data[:at] + junk + data[at + length :]))


@given(
    trace=st.sampled_from([merged_trace(), per_core_trace()]),
    at=st.integers(0, 9),
    key=st.sampled_from(["name", "ph", "pid", "tid", "ts", "dur", "id", "args"]),
    value=st.sampled_from([None, True, -1, 1e300, 0, "", "B", "core99999", [], {}, {"code": 1, "pc_addr": 2}]),
)
@pytest.mark.slow
def test_no_odd_field_crashes_the_trace_reader(tmp_path, trace, at, key, value):
    trace = copy.deepcopy(trace)
    trace["traceEvents"][at][key] = value
    _reads_or_is_refused(written(tmp_path, "trace.json", trace))


def test_a_null_name_is_no_instruction_called_none(tmp_path):
    trace = merged_trace()
    for event in trace["traceEvents"]:
        if event["name"] == "VADD":
            event["name"] = None
    ops = {event.op for event in reading.read(written(tmp_path, "trace.json", trace)).events}
    assert "" in ops
    assert "None" not in ops


def test_source_in_gbk_inside_visualize_data(tmp_path):
    source = block(1, "// abcd", b"add.cpp").replace(b"abcd", "加法".encode("gbk"))
    path = written(tmp_path, "visualize_data.bin", source + block(2, merged_trace()))
    assert reading.read(path).sources == {"add.cpp": "// 加法"}
