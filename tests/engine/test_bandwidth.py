"""Shared bandwidth, against a cycle-by-cycle simulation."""

from dataclasses import replace
from heapq import heappop, heappush

from hypothesis import given
from hypothesis import strategies as st

from npuviz.engine.bandwidth import SharedBandwidth
from npuviz.isa.base import Instruction
from npuviz.targets import A2A3

RATE = 64  # bytes per cycle
COSTS = replace(A2A3.costs, clock_mhz=1000, memory_gb_per_s=RATE, launch_us=0, cold_start_us=0)


def by_events(transfers):
    heap, ends = [], {}
    traffic = SharedBandwidth(COSTS, [], heap)
    for number, (start, _, _) in enumerate(transfers):
        heappush(heap, (start, number, "start"))
    while traffic.settle() or heap:
        now, number, what = heappop(heap)
        if what == "start":
            _, cycles, size = transfers[number]
            traffic.start(Instruction("MTE2", cycles, "", shared_bytes=size), now, now + cycles, number, "end")
        else:
            ends[number] = now
    return [ends[number] for number in range(len(transfers))]


def by_cycles(transfers):
    left, ends, now = {number: size for number, (_, _, size) in enumerate(transfers)}, {}, 0
    while left:
        budget = RATE
        active = sorted((number for number in left if transfers[number][0] <= now), key=left.get)
        for place, number in enumerate(active):
            share = min(left[number], budget / (len(active) - place))
            budget, left[number] = budget - share, left[number] - share
            if left[number] < 1e-6:
                ends[number] = max(now + 1, sum(transfers[number][:2]))
                del left[number]
        now += 1
    return [ends[number] for number in range(len(transfers))]


@given(st.lists(st.tuples(st.integers(0, 200), st.integers(1, 60), st.integers(1, 4096)), min_size=1, max_size=8))
def test_transfers_share_the_rate_equally(transfers):
    assert all(abs(a - b) <= 1 for a, b in zip(by_events(transfers), by_cycles(transfers), strict=True))
