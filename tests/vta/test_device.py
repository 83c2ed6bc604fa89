"""The driver: buffers, caches, registers and time-outs."""

from dataclasses import replace

import numpy as np
import pytest
from support.vta import layer

import npuviz
from npuviz import vta
from npuviz.vta import Alu, Finish, Load, Store


def prepared(stream, dram, forget=(), cached=True):
    device, buffers = vta.Device(), {}
    for address, data in {**dram, 0x5000: np.frombuffer(vta.assemble(stream), np.uint8)}.items():
        buffers[address] = buffer = device.mem_alloc(data.nbytes, cached)
        assert device.mem_get_phy_addr(buffer) == address
        buffer.write(data)
        if address not in forget:
            device.flush_cache(address, data.nbytes)
    return device, buffers


def test_a_run_writes_the_drivers_registers_and_gives_the_result():
    stream, dram, expected = layer()
    device, buffers = prepared(stream, dram)
    assert device.run(0x5000, len(stream), 1000) == 0
    device.invalidate_cache(buffers[0x3000])
    np.testing.assert_array_equal(buffers[0x3000].read(), expected.ravel())
    assert not device.findings
    table = device.register_writes
    bases = [(address, 0) for address in (0x1010, 0x1018, 0x2020, 0x2028, 0x3010)]
    starts = [(0, 1), (0x1000, 0x81), (0x2000, 0x81), (0x3000, 0x81)]
    assert list(zip(table.address - 0x43C00000, table.value, strict=True)) == [(16, 27), (24, 0x5000), *bases, *starts]
    assert "0x43c02028" in str(table)
    assert tuple(device.last_run.tables["Register writes"].values[1, :4]) == ("fetch", "0x43c00018", "0x18", "0x5000")


def test_a_forgotten_flush_is_a_finding_and_the_device_sees_old_bytes():
    stream, dram, _ = layer()
    device, _ = prepared(stream, dram, forget=[0x1000])
    assert device.run(0x5000, len(stream), 1000) == 0
    (finding,) = device.findings
    assert (finding.kind, finding.lines) == ("stale-cache", (3,))
    assert "flush_cache(0x1000, 512)" in finding.help
    assert not device.last_run.outputs["0x3000"].any()

    device.flush_cache(0x1000, 256)
    device.invalidate_cache(0x1000)
    device.run(0x5000, len(stream), 1000)
    assert [(item.lines, "invalidated without" in item.message) for item in device.findings] == [((15,), True)]


@pytest.mark.parametrize(("address", "status", "words"), [(0x3000, 0, "write-back"), (0x5000, 1, "fetch reads")])
def test_an_unflushed_output_or_stream(address, status, words):
    stream, dram, _ = layer()
    device, _ = prepared(stream, dram, forget=[address])
    assert device.run(0x5000, len(stream), 1000) == status
    assert [item.kind for item in device.findings if words in item.message] == ["stale-cache"]


@pytest.mark.parametrize("cached", [True, False])
def test_only_cached_buffers_need_invalidating(cached):
    stream, dram, expected = layer()
    device, buffers = prepared(stream, dram, forget=() if cached else range(0x6000), cached=cached)
    device.run(0x5000, len(stream), 1000)
    np.testing.assert_array_equal(buffers[0x3000].read(), expected.ravel() * (not cached))
    assert [(item.kind, item.lines) for item in device.findings] == [("stale-cache", (8,))] * cached


def test_a_time_out_says_which_stage_waits_for_which_token():
    stream, dram, _ = layer(1, 1)
    stream[2] = replace(stream[2], push_next=False)
    device, _ = prepared(stream, dram)
    assert device.run(0x5000, len(stream), 2**32 - 1) == 1
    timeout, deadlock = device.findings
    assert (timeout.kind, deadlock.kind) == ("timeout", "deadlock")
    assert "compute waits for a load→compute token (`GEMM`, line 5) and store waits for a compute→" in timeout.message


def test_too_few_polls_time_out_and_say_how_many_it_takes():
    stream, dram, _ = layer()
    device, _ = prepared(stream, dram)
    assert device.run(0x5000, len(stream), 1) == 1
    needed = -(-int(device.last_run.timeline.end.max()) // 100)
    assert f"needs {needed} polls" in device.findings[0].help
    assert "load is at work" in device.findings[0].message
    assert [device.run(0x5000, len(stream), polls) for polls in (0, needed - 1, needed)] == [1, 1, 0]


def test_the_registers_can_be_driven_by_hand():
    stream, dram, expected = layer()
    device, _ = prepared(stream, dram)
    elsewhere = device.mem_alloc(512, cached=False)
    for write in [("fetch", 0x10, len(stream)), ("fetch", 0x18, 0x5000), ("store", 0x10, elsewhere.phy_addr - 0x3000)]:
        device.write_register(*write)
    assert device.read_register("compute", 0x18) == 0
    device.write_register("fetch", 0, 1)
    with pytest.raises(npuviz.UnsupportedError, match="load stage"):
        device.read_register("compute", 0x18)
    for stage in ("load", "compute", "store"):
        device.write_register(stage, 0, 0x81)
    polls = [device.read_register("compute", 0x18) for _ in range(20)]
    assert polls == sorted(polls) and (polls[0], polls[-1]) == (0, 1)
    np.testing.assert_array_equal(elsewhere.read(), expected.ravel())


def test_srams_and_tokens_last_from_one_run_to_the_next():
    device = vta.Device()
    data, code = device.mem_alloc(64, cached=False), device.mem_alloc(256, cached=False)
    data.write(np.arange(16, dtype=np.int32))
    add = Alu(0, 1, op="ADD", imm=5)
    for stream in (
        [Load("UOP", 0, 0x1000, 1), Load("ACC", 0, 0x1000, 1), Finish()],
        [add, Finish(push_next=True)],
        [Store("OUT", 0, 0x1000, 1, pop_prev=True, push_prev=True), Finish(pop_next=True)],
    ):
        code.write(vta.assemble(stream))
        assert device.run(code.phy_addr, len(stream), 100) == 0
    assert data.read(count=16).tolist() == list(range(5, 21))
    assert [item.kind for item in device.findings] == ["unwritten"]


def test_a_freed_buffer_is_outside_dram_and_its_pages_are_used_again():
    stream, dram, _ = layer()
    device, buffers = prepared(stream, dram)
    device.mem_free(buffers[0x2000])
    device.run(0x5000, len(stream), 1000)
    assert [(item.kind, item.lines) for item in device.findings] == [("out-of-bounds", (2,))]
    assert [device.mem_alloc(size).phy_addr for size in (4097, 4096)] == [0x6000, 0x2000]
    for call, words in [
        (lambda: device.mem_free(buffers[0x2000]), "not a buffer"),
        (lambda: buffers[0x2000].read(), "freed"),
        (lambda: buffers[0x1000].write(bytes(513)), "do not fit"),
        (lambda: buffers[0x1000].write([1, 2]), "not list"),
        (lambda: device.mem_alloc(0), "size must be a whole number from 1"),
        (lambda: device.mem_alloc(16, phy_addr=0x1010), "overlap"),
        (lambda: device.flush_cache(0x1000, 513), "past the end"),
        (lambda: device.run(0x90000, 1, 1), "outside every buffer"),
        (lambda: device.run(0x5000, len(stream) + 1, 1), "past the end"),
        (lambda: device.write_register("load", 0x20, 0), "offsets are 0x0, 0x10, 0x18"),
    ]:
        with pytest.raises(npuviz.ArgumentError, match=words):
            call()
