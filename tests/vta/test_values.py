"""VTA's values, against real streams and a plain interpreter."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from support.vta import DEFAULT, REAL, errors, interpret, layer, real

import npuviz
from npuviz import vta
from npuviz.vta import Alu, Finish, Gemm, Load, Store

CONFIGS = {
    "default": DEFAULT,
    "batch of 2": DEFAULT | {"LOG_BATCH": 1, "LOG_BLOCK": 3, "LOG_WGT_BUFF_SIZE": 15, "LOG_INP_BUFF_SIZE": 14},
    # So shallow that the first factor fits in the first 64 bits.
    "tiny": DEFAULT | {f"LOG_{name}_BUFF_SIZE": size for name, size in (("UOP", 8), ("ACC", 11), ("WGT", 11))}
    | {"LOG_BLOCK": 2, "LOG_INP_BUFF_SIZE": 10},
    "16 bits": DEFAULT | {"LOG_INP_WIDTH": 4, "LOG_WGT_WIDTH": 4, "LOG_WGT_BUFF_SIZE": 16},
}  # fmt: skip
UOPS, DATA, OUT, END = 0x1000, 0x2000, 0x12000, 0x16000


def in_program_order(operations):
    """Hand a token on wherever the stage changes, so that only one stage works at a time."""
    stages, stream = ("load", "compute", "store"), []
    for operation in operations:
        while stream and (step := stages.index(operation.stage) - stages.index(stream[-1].stage)):
            give, take = ("push_next", "pop_prev") if step > 0 else ("push_prev", "pop_next")
            stream[-1] = replace(stream[-1], **{give: True})
            if abs(step) == 1:
                operation = replace(operation, **{take: True})
                break
            stream.append(Load("UOP", **{take: True}))
        stream.append(operation)
    return stream


def random_stream(rng, old):
    def number(stop, start=0):
        return int(rng.integers(start, stop))

    def pair(stop):
        return number(stop), number(stop)

    def transfer(sort, memory, base):
        shape = {"x_size": number(5), "y_size": number(4), "x_stride": number(7)}
        pads = {"x_pad": pair(3), "y_pad": pair(2)} if sort is Load else {}
        return sort(memory, number(12), base + 512 * number(12), **shape, **pads)

    def loop():
        first = number(12)
        counts = {"uop_end": first + number(5), "iter_out": number(4), "iter_in": number(4, 1)}
        return {"uop_begin": first, **counts, "dst": pair(4), "src": pair(4)}

    makers = [
        lambda: transfer(Load, str(rng.choice(["INP", "WGT", "ACC", "ACC8"][: 4 - old])), DATA),
        lambda: transfer(Store, "OUT", OUT),
        lambda: Gemm(**loop(), wgt=pair(3), reset=number(5) == 0),
        lambda: Alu(
            **loop(),
            op=("MIN", "MAX", "ADD", "SHR", "MUL")[number(5 - old)],
            imm=(None, None, number(9, -8), number(2**15, -(2**15)))[number(4)],
        ),
    ]
    filled = [Load(memory, 0, DATA + 512 * number(12), 24) for memory in ("INP", "WGT", "ACC")]
    body = [makers[number(4)]() for _ in range(24)]
    return in_program_order([Load("UOP", 0, UOPS, 16), *filled, *body, Store("OUT", 0, OUT + 0x3000, 48), Finish()])


@pytest.mark.parametrize("encoding", ["new", "old"])
@pytest.mark.parametrize("config", CONFIGS)
@pytest.mark.slow
def test_random_streams_match_a_plain_interpreter(config, encoding):
    form = {"config": CONFIGS[config], "encoding": encoding}
    for seed in range(12):
        rng = np.random.default_rng(seed)
        operations = random_stream(rng, encoding == "old")
        stream = vta.assemble(operations, **form)
        assert vta.decode(stream, **form) == [
            replace(item, x_stride=item.stride) if isinstance(item, Load | Store) else item for item in operations
        ]
        flat = rng.integers(0, 256, END, np.uint8)
        flat[UOPS : UOPS + 64] = vta.assemble_uops(rng.integers(0, 6, (16, 3)), **form).view(np.uint8)
        # Buffers that adjoin, so that some transfers cross from one to the next.
        edges = [UOPS, DATA, DATA + 0x908, OUT, OUT + 0x628, END]
        run = vta.launch(stream, {low: flat[low:high] for low, high in pairwise(edges)}, **form)
        srams = interpret(stream, flat, CONFIGS[config], encoding == "old")
        assert not errors(run)
        np.testing.assert_array_equal(np.concatenate(list(run.outputs.values())), flat[UOPS:])
        run.seek(len(operations))
        np.testing.assert_array_equal(run.memory("ACC", "int32")[0], srams["ACC"].ravel())


@pytest.mark.parametrize("name", REAL)
def test_real_streams_give_their_expected_bytes(name):
    path, dram, output, expected = real(name)
    run = vta.launch(path, dram=dram)
    np.testing.assert_array_equal(run.outputs[output], expected)
    assert not errors(run)
    assert vta.assemble(vta.decode(path)) == path.read_bytes()


def test_a_stream_that_resets_too_little_is_right_only_on_a_fresh_device():
    path, dram, *_ = real("32x32_relu")
    (finding,) = vta.launch(path, dram).findings
    assert (finding.kind, finding.lines) == ("uninitialized", (6, 9))


def test_the_bits_of_a_known_instruction():
    reset = Gemm(0, 1, reset=True, push_prev=True)
    assert vta.assemble([reset]) == (0x20008002000A2).to_bytes(16, "little")
    assert vta.disassemble([reset]) == "GEMM reset push_prev UOP[0:1] 1x1\n"


def test_micro_ops_that_the_stream_itself_stores():
    made = vta.assemble_uops([(3, 1), (0,), (0,), (0,)]).view(np.int8)
    stream = [Load("ACC8", 0, 0x1000, 4), Store("OUT", 0, 0x2000, 1), Load("UOP", 0, 0x2000, 1)]
    stream += [Alu(0, 1, op="ADD"), Store("OUT", 3, 0x3000, 1), Finish()]
    data = np.concatenate([made, np.arange(48, dtype=np.int8)])
    run = vta.launch(in_program_order(stream), {0x1000: data, 0x2000: bytes(16), 0x3000: bytes(16)})
    np.testing.assert_array_equal(run.outputs["0x3000"], data[16:32] + data[48:])


def test_stepping_shows_srams_tiles_and_token_waits():
    stream, dram, expected = layer()
    run = vta.launch(stream, dram)
    np.testing.assert_array_equal(run.outputs["0x3000"], expected)
    assert not run.findings
    assert set(run.timeline["pipe"].values) == {"load", "compute", "store"}
    run.step()
    (wait,) = run.waits
    assert (wait.pipe, wait.source, wait.line, wait.set_flag.line) == ("store", "compute", 8, 7)
    run.step(pipe="store")
    np.testing.assert_array_equal(run.tile("INP[0:8]"), dram[0x1000][16:24])
    np.testing.assert_array_equal(run.gm["0x3000"][:8], expected[:8])
    run.back(pipe="store")
    assert not run.gm["0x3000"].any()
    assert not run.memory("WGT").written.any()


def test_two_slots_are_faster_than_one():
    one, two = (vta.launch(*layer(8, slots)[:2]).timeline.end.max() for slots in (1, 2))
    assert two < 0.8 * one


def test_provenance_and_a_saved_run(tmp_path):
    stream, dram, expected = layer()
    run = vta.launch(stream, dram)
    run.save(tmp_path / "layer.npuviz")
    for item in (run, npuviz.open_run(tmp_path / "layer.npuviz")):
        np.testing.assert_array_equal(item.outputs["0x3000"], expected)
        assert str(item.why("0x3000", (9, 3))).splitlines()[-2:] == ["0x1000[9, 0:16]: input", "0x2000[3, 0:16]: input"]
        item.seek(1)
        assert (item.locals["memory"], item.locals["dram"], item.locals["pop_prev"]) == ("UOP", 0x4000, False)
        assert item.tables["Micro-ops"].values[1].tolist() == ["1", "8", "8", "0", "1"]


def test_provenance_follows_iterations_that_depend_on_each_other():
    running_sum = Alu(0, 1, iter_in=3, dst=(0, 1), src=(0, 1), op="ADD")
    stream = [Load("UOP", 0, 0, 1), Load("ACC", 0, 0x1000, 4, x_pad=(1, 0)), running_sum, Store("OUT", 0, 0x2000, 5)]
    dram = {0: vta.assemble_uops([(1, 0)]), 0x1000: np.ones((4, 16), np.int32), 0x2000: np.zeros((5, 16), np.int8)}
    run = vta.launch(in_program_order([*stream, Finish()]), dram)
    assert run.outputs["0x2000"][:, 7].values.tolist() == [0, 1, 2, 3, 1]
    sources = [np.argwhere(run.why("0x2000", (row, 7)).inputs["0x1000"].values).tolist() for row in (2, 4)]
    assert sources == [[[0, 7], [1, 7]], [[3, 7]]]
