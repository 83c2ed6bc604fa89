"""Broken VTA streams, and wrong calls."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest
from support.vta import BITS, DEFAULT, REAL, errors, layer, real

import npuviz
from npuviz import vta
from npuviz.vta import Alu, Finish, Gemm, Load, Store


def edited(stream, line, **fields):
    return [replace(item, **fields) if number == line else item for number, item in enumerate(stream, 1)]


def check_each_bit(stream, dram, output, expected):
    """Give the lines whose bit orders nothing."""
    idle = []
    for line, bit in ((n, bit) for n, item in enumerate(stream, 1) for bit in BITS if getattr(item, bit)):
        broken = edited(stream, line, **{bit: False})
        run = vta.launch(broken, dram)
        finding, *others = errors(run) or [item for item in run.findings if item.kind == "flag-leak"]
        assert not others
        assert line in finding.lines, finding
        assert (finding.kind == "deadlock") == bit.startswith("push")
        idle += [line] * (finding.kind == "flag-leak")
        (edit,) = finding.edits
        (advised,) = (name for name in BITS if str(replace(broken[edit.line - 1], **{name: True})) == edit.text)
        assert f"set `{advised}` on the `{broken[edit.line - 1].name}` at line {edit.line}" in finding.help
        mended = vta.launch(edited(broken, edit.line, **{advised: True}), dram)
        assert not errors(mended)
        np.testing.assert_array_equal(mended.outputs[output], expected)
    return idle


@pytest.mark.parametrize("slots", [1, 2, 3])
@pytest.mark.slow
def test_clearing_any_bit_gives_one_error_that_names_its_line(slots):
    stream, dram, expected = layer(5, slots)
    assert check_each_bit(stream, dram, "0x3000", expected) == []


@pytest.mark.parametrize("name", REAL)
@pytest.mark.slow
def test_clearing_each_bit_of_a_real_stream(name):
    path, *rest = real(name)
    stream = vta.decode(path)
    # Their compiler makes the first LOAD wait for a reset that does not touch it, and ends with a token for nothing.
    assert check_each_bit(stream, *rest) == ([] if name == "average_pooling" else [3, len(stream) - 1])


def test_a_race_has_a_witness():
    stream, dram, _ = layer()
    (race,) = errors(vta.launch(edited(stream, 15, pop_next=False), dram))
    assert race.message == "`LOAD` can overwrite `INP[0:8]` before `GEMM` has read it"
    assert "0x3000" in race.witness().changed


def test_a_deadlock_names_the_token_that_is_missing_of_two():
    stream = [Load("INP", push_next=True), Finish(pop_prev=True, pop_next=True)]
    run = vta.launch(stream, {})
    assert run.findings[0].message.startswith(
        "compute waits for ever for a store→compute token: the `FINISH` at line 2"
    )
    run.seek(1)
    assert [wait.source for wait in run.waits] == ["store"]


def test_stages_that_wait_for_each_other():
    stream = [Load("INP", pop_next=True, push_next=True), Finish(pop_prev=True, push_prev=True)]
    (finding,) = vta.launch(stream, {}).findings
    assert (finding.kind, finding.lines) == ("deadlock", (1, 2))
    assert "comes too late" in finding.help


def test_a_deadlock_that_fills_a_queue():
    (finding,) = vta.launch([Load("INP", pop_next=True), *[Load("INP")] * 600, Finish()], {}).findings
    assert (finding.kind, finding.lines) == ("deadlock", (1,))


UOP = Load("UOP", 0, 0x1000, 1)
FAULTS = [
    ([Load("INP", 0, 0x9000, 2)], "out-of-bounds", "reads DRAM `0x9000..0x9020`, which is outside every buffer"),
    ([Load("INP", 0, 0x13F0, 2)], "out-of-bounds", "`0x1400..0x1410`"),
    ([Store("OUT", 0, 0, 1)], "out-of-bounds", "writes DRAM `0x0..0x10`"),
    ([Load("WGT", 0, 0x1000, 65535, 65535)], "out-of-bounds", "but WGT has 1,024 elements"),
    ([UOP, Gemm(0, 1, 1, 3, dst=(0, 1024))], "out-of-bounds", "reaches `ACC[2048]`"),
    ([UOP, Gemm(0, 1, 16383, 16383)], "limit", "iterations"),
    ([UOP, Gemm(0, 2)], "uninitialized", "needs `UOP[1]`"),
    ([Load("OUT", 0, 0x1000, 1)], "invalid-instruction", "cannot be loaded"),
    ([Store("OUT", 0, 0x1000, 1, x_pad=(1, 0))], "invalid-instruction", "padding"),
    ([Load("INP", pop_prev=True)], "invalid-instruction", "no neighbour"),
    ([Load("WGT", 0, 0x1000, 1, y_pad=(0, 1))], "hardware-differs", "pads WGT"),
    ([UOP, Alu(0, 1, op="MUL", imm=2)], "hardware-differs", "multiplies"),
    (
        [Load("ACC", 0, 0x1000, 1, push_next=True), Store("OUT", 0, 0x1000, 1, pop_prev=True)],
        "hardware-differs",
        "a LOAD or a reset",
    ),
]


@pytest.mark.parametrize(("stream", "kind", "words"), FAULTS, ids=[words for *_, words in FAULTS])
def test_a_fault_in_one_instruction(stream, kind, words):
    run = vta.launch([*stream, Finish()], {0x1000: bytes(1024)})
    assert [(item.kind, item.lines) for item in run.findings if words in item.message] == [(kind, (len(stream),))]


def test_an_unknown_opcode_and_a_missing_finish():
    run = vta.launch(vta.assemble([UOP]) + bytes([7, *bytes(15)]), {0x1000: bytes(4)})
    assert [(item.severity, item.lines) for item in run.findings] == [("error", (2,)), ("warning", (2,))]
    assert run.findings[0].message == "the opcode `7` is unknown"
    assert "no FINISH" in run.findings[1].message


def test_a_stream_in_the_other_encoding_says_so():
    stream, dram, _ = layer()
    assert any(
        'encoding="old"' in item.help for item in vta.launch(vta.assemble(stream, encoding="old"), dram).findings
    )


@pytest.mark.parametrize("seed", range(6))
def test_random_bytes_give_findings_and_views(seed):
    rng = np.random.default_rng(seed)
    stream = rng.integers(0, 256, 640, np.uint8) & rng.integers(0, 256, (seed, 640), np.uint8).min(axis=0, initial=255)
    run = vta.launch(stream, {0: rng.integers(0, 256, 4096, np.uint8)})
    assert str(run.findings) != "no findings"
    assert "image/svg+xml" in run._repr_mimebundle_()


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (
            lambda: vta.launch(bytes(37), {}),
            "truncated: an instruction has 16 bytes, and its 37 bytes are 2 of them and 5",
        ),
        (lambda: vta.launch(b"", {}), "empty"),
        (lambda: vta.launch("no/such.bin", {}), "No such file"),
        (lambda: vta.launch(".", {}), "a folder"),
        (lambda: vta.launch(3, {}), "not int"),
        (lambda: vta.launch([Finish()], [bytes(4)]), "must be a dict"),
        (lambda: vta.launch([Finish()], {"0x10": bytes(4)}), "each address"),
        (lambda: vta.launch([Finish()], {0: [1, 2]}), "not list"),
        (lambda: vta.launch([Finish()], {0: bytes(17), 16: bytes(4)}), "overlap"),
        (lambda: vta.launch([Finish()], {}, encoding="newest"), "encoding"),
        (lambda: vta.assemble([Finish(), Load("INP", 0, 8, 1)]), "instruction 1: `dram` must be a multiple of 16"),
        (lambda: vta.assemble([Load("inp")]), "`memory` must be one of"),
        (lambda: vta.assemble([Gemm(0, 1, dst=(0, 2048))]), "`dst[1]` must be a whole number from 0 to 2047"),
        (lambda: vta.assemble([Gemm(0, 1, dst=1)]), "a pair"),
        (lambda: vta.assemble([Alu(0, 1, op="ADD", imm=40000)]), "`imm`"),
        (lambda: vta.assemble([Alu(0, 1, op="MUL")], encoding="old"), "`op` must be one of MIN, MAX, ADD, SHR,"),
        (lambda: vta.assemble(["FINISH"]), "is not a Load"),
        (lambda: vta.assemble_uops([(0, 0, 1024)]), "micro-op 0: `wgt`"),
        (lambda: vta.assemble([], config={"LOG_BLOK": 3}), "unknown size 'LOG_BLOK'"),
        (lambda: vta.assemble([], config={"LOG_BLOCK": "4"}), "whole number"),
        (lambda: vta.assemble([], config={"LOG_WGT_WIDTH": 1}), "only VTA widths"),
        (lambda: vta.assemble([], config={"LOG_ACC_BUFF_SIZE": 22}), "too deep"),
        (lambda: vta.assemble([], config={"LOG_WGT_BUFF_SIZE": 4}), "too small"),
    ],
)
def test_a_wrong_call(call, words):
    with pytest.raises(npuviz.Error, match=re.escape(words)):
        call()


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_sizes_come_from_a_config_file(tmp_path, codec):
    settings = {"TARGET": "pynq é", **DEFAULT, "LOG_INP_BUFF_SIZE": 14}
    (path := tmp_path / "vta_config.json").write_text(json.dumps(settings, indent=2, ensure_ascii=False), codec)
    assert vta.launch([Finish()], {}, config=path).memory("INP").size == 1 << 14
    path.write_bytes(path.read_bytes()[:-8])
    with pytest.raises(npuviz.SourceError, match="not JSON"):
        vta.launch([Finish()], {}, config=path)


@pytest.mark.slow
def test_a_long_stream_is_checked_in_full():
    stream, dram, _ = layer(32)
    long = [*[Load("WGT", 0, 0x2000, 1)] * 4500, *stream]
    assert not vta.launch(long, dram).findings
    (race,) = errors(vta.launch(edited(long, 4599, pop_next=False), dram))
    assert 4599 in race.lines
