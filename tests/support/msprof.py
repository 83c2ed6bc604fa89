"""Small files in the vendor profiler's formats, and the real ones where they lie beside this checkout."""

import json
import struct

import numpy as np
import pytest

import npuviz
from support import KERNELS, ROOT

CHUNK_BYTES = 2 << 20


def sample(name):
    """Give the path of a real file or folder, and the facts that a separate script found in the files."""
    folder = ROOT.parent / "shared/profiles"
    if not (folder / name).exists():
        pytest.skip("the real profiles are not beside this checkout")
    return folder / name, json.loads((folder / "expected.json").read_text())


def written(folder, name, content):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    text = content if isinstance(content, str | bytes) else json.dumps(content)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def covered(timeline):
    """The cycles that some step covers, found the slow way."""
    return {cycle for span in zip(timeline.start.values, timeline.end.values, strict=True) for cycle in range(*span)}


def rows(table, *names):
    return list(zip(*(table[name].values.tolist() for name in names), strict=True))


def stream_add(tiles=8, block_dim=2, **options):
    x = np.ones(8192 * tiles, "float16")
    return npuviz.load(KERNELS / "bench/stream_add.cpp", **options).launch(x, x, x, x.size, block_dim=block_dim)


# One core's instructions: pipe, name, start, end, detail. The loads overlap, as real ones do.
FLAG = "PIPE:MTE2,TRIGGERPIPE:VEC,FLAGID:1,"
PROGRAM = [
    ("SCALAR", "MOV_XD_IMM", 701, 703, "XD:X0=0,"),
    ("MTE2", "MOV_OUT_TO_UB", 710, 1103, "Src:OUT,Dst:UB"),
    ("MTE2", "MOV_OUT_TO_UB", 713, 1207, "Src:OUT,Dst:UB"),
    ("MTE2", "SET_FLAG", 1207, 1208, FLAG),
    ("VECTOR", "WAIT_FLAG", 721, 1209, FLAG),
    ("VECTOR", "VADD", 1211, 1301, "Dtype:F16"),
]
CODE = "/opt/toolkit/tikcpp/tikcfw/impl/copy.h:481\nC:/kernels/add.cpp:{}\nC:/kernels/add.cpp:90"


def _slice(number, mhz):
    _, name, start, end, detail = PROGRAM[number]
    args = {"pc_addr": hex(0x1000 + 4 * number), "detail": detail, "code": CODE.format(10 + number)}
    ts, dur = (float(np.float32(cycles / mhz)) for cycles in (start, end - start))
    return {"name": name, "ph": "X", "ts": ts, "dur": dur, "args": args}


def merged_trace(cores=("core0.veccore0",), mhz=1800):
    events = [{"name": "GM_TO_UB", "ph": "C", "pid": "MTE Throughput", "tid": 0, "ts": 0, "args": {"MB/s": 1}}]
    for core in cores:
        for number, (pipe, name, _, end, _) in enumerate(PROGRAM):
            event = _slice(number, mhz) | {"pid": core, "tid": pipe}
            if name.endswith("FLAG"):
                del event["dur"]
                event |= {"ph": "B", "id": f"{core}_0"}
                events.append(event | {"ph": "E", "ts": end / mhz, "args": {}})
            events.append(event)
        events += [event | {"name": "ccu_time"}, event | {"name": "0x1000", "tid": "CACHEMISS"}]
    return {"displayTimeUnit": "ns", "profilingType": "op", "schemaVersion": 1, "traceEvents": events[::-1]}


def per_core_trace(mhz=1800):
    pids = {"SCALAR": (20, "SCALARLDST"), "VECTOR": (30, "VECTOR"), "MTE2": (60, "MTE2")}
    events = [{"name": "process_name", "ph": "M", "pid": pid, "args": {"name": name}} for pid, name in pids.values()]
    events += [_slice(at, mhz) | {"pid": pids[row[0]][0], "tid": 1 + at % 2} for at, row in enumerate(PROGRAM)]
    return {"traceEvents": [*events, {"name": "flow", "ph": "s", "id": "0", "pid": "60", "tid": "1", "ts": 0.6}]}


def dump(column):
    """The log of starts (column 2) or of ends (column 3)."""
    return "".join(
        f"[info] [{row[column]:08}] (PC: {0x1000 + 4 * at:#x}) {row[0].replace('VECTOR', 'VEC'):9}: (Binary: 0x0000)"
        f" {row[1]}  {row[4].replace('TRIGGER', ' TRIGGER ').replace('FLAGID', ' FLAG ID')}\n"
        for at, row in enumerate(PROGRAM)
    )


def block(kind, content, path=b""):
    payload = (content if isinstance(content, str) else json.dumps(content)).encode()
    padding = -len(payload) % 4
    header = struct.pack("<QBBBB", len(payload) + padding, kind, padding, 0, 0x5A)
    return header + (path and path.ljust(4096, b"\0")) + payload + bytes(padding)


def chunk(group, place, records):
    """Records are (cycles since the last, value, kind)."""
    data = b"".join(struct.pack("<I", cycles | value << 16 | kind << 28) for cycles, value, kind in records)
    return struct.pack("<HHI", group, place, len(data)) + data.ljust(CHUNK_BYTES, b"\xff")


INSTRUCTIONS = """instr,addr,pipe,call_count,cycles,running_time(us),detail
MOV_OUT_TO_UB,4104,MTE2,1,494,0.270000,"Src:OUT,Dst:UB"
VADD,4116,VECTOR,32,1728,0.960000,"Dtype:F16,Id:3"
END,4120,FLOWCTRL,1,0,0.000000,""
"""
LINES = """code,call_count,cycles,running_time(us)
C:/算子/add.cpp:90,34,2222,1.230000
C:/算子/add.cpp:15,32,1728,0.960000
"""
OPERATOR = """Op Name,Op Type,Task Duration(us),Block Dim,Mix Block Dim,Device Id,Pid,Current Freq,Rated Freq,
my_add,mix,2.500000,1,NA,0,4242,1800,1800,
"""
PIPE_USE = """block_id,sub_block_id,aic_time(us),aic_total_cycles,aic_cube_ratio,aiv_time(us),aiv_total_cycles,\
aiv_vec_time(us),aiv_mte2_time(us),aiv_mte2_ratio,
0,cube0,2.000000,3600,0.250000,NA,NA,NA,NA,NA,
0,vector0,NA,NA,NA,1.000000,1800,0.100000,0.500000,0.500000,
0,vector1,NA,NA,NA,1.500000,2700,0.200000,0.150000,0.100000,
"""
