"""TPipe: tiles passed between a block's cube core and its vector cores."""

import numpy as np
import pytest
from support import kinds

# Each round, the vector cores push half of `a` each; the cube core multiplies it by `b` and pushes the product back.
ROUND_TRIP = """
    template <typename T, int Rows, int Cols>
    using Matrix = GlobalTensor<T, Shape<1, 1, 1, Rows, Cols>, Stride<1, 1, 1, 32, 1>>;
    template <typename T, int Rows, int Cols, TileType Type = TileType::Mat>
    using Boxed = Tile<Type, T, Rows, Cols, BLayout::ColMajor, Rows, Cols, SLayout::RowMajor>;
    AICORE void hand_over(pipe_t from, pipe_t to) { set_flag(from, to, EVENT_ID0); wait_flag(from, to, EVENT_ID0); }

    __global__ AICORE void round_trip(float* a, float* b, float* c, float* slots, int rounds) {
        using Pipe = TPipe<0, DIR_BOTH, 4096, 2>;
        Pipe pipe(slots, 0x8000, 0x8000);
    #ifdef __DAV_CUBE__
        Boxed<float, 32, 32> a_l1, b_l1;
        TileLeft<float, 32, 32> left; TileRight<float, 32, 32> right; TileAcc<float, 32, 32> product;
        TASSIGN(b_l1, 0); TASSIGN(left, 0); TASSIGN(right, 0); TASSIGN(product, 0);
        Matrix<float, 32, 32> b_gm(b);
        TLOAD(b_l1, b_gm);
        for (int i = 0; i < rounds; ++i) {
            TPOP<Pipe, decltype(a_l1), TILE_UP_DOWN>(pipe, a_l1);
            hand_over(PIPE_MTE2, PIPE_MTE1);
            TMOV(left, a_l1); TMOV(right, b_l1);
            TFREE<Pipe, TILE_UP_DOWN>(pipe);
            hand_over(PIPE_MTE1, PIPE_M);
            TMATMUL(product, left, right);
            hand_over(PIPE_M, PIPE_FIX);
            TPUSH<Pipe, decltype(product), SPLIT>(pipe, product);
            pipe_barrier(PIPE_ALL);
        }
    #else
        constexpr int rows = SPLIT == TILE_UP_DOWN ? 16 : 32, cols = 512 / rows;
        Tile<TileType::Vec, float, 16, 32> half_of_a;
        Tile<TileType::Vec, float, rows, cols> share;
        TASSIGN(half_of_a, 0);
        for (int i = 0; i < rounds; ++i) {
            Matrix<float, 16, 32> in(a + 1024 * i + 512 * get_subblockid());
            Matrix<float, rows, cols> out(c + 1024 * i + (rows == 16 ? 512 : 16) * get_subblockid());
            TLOAD(half_of_a, in);
    #ifdef PTO_NPU_ARCH_A5
            Boxed<float, 16, 32, TileType::Vec> pushed;
            TASSIGN(pushed, 0x1000);
            hand_over(PIPE_MTE2, PIPE_V);
            TMOV(pushed, half_of_a);
            hand_over(PIPE_V, PIPE_MTE3);
    #else
            auto& pushed = half_of_a;
            hand_over(PIPE_MTE2, PIPE_MTE3);
    #endif
            TPUSH<Pipe, std::decay_t<decltype(pushed)>, TILE_UP_DOWN>(pipe, pushed);
            TPOP<Pipe, decltype(share), SPLIT>(pipe, share);
            pipe_barrier(PIPE_ALL);
            TSTORE(out, share);
            pipe_barrier(PIPE_ALL);
            TFREE<Pipe, SPLIT>(pipe);
        }
    #endif
    }
"""


@pytest.mark.parametrize(
    ("arch", "split"), [("a2a3", "TILE_UP_DOWN"), ("a2a3", "TILE_LEFT_RIGHT"), ("a5", "TILE_LEFT_RIGHT")]
)
@pytest.mark.slow
def test_tiles_go_both_ways(load_cpp, rng, arch, split):
    kernel = load_cpp(ROUND_TRIP, arch=arch, defines={"SPLIT": split})
    for rounds in (1, 2, 5):
        a, b = rng.integers(-4, 4, (rounds, 32, 32)).astype("f4"), rng.integers(-4, 4, (32, 32)).astype("f4")
        run = kernel.launch(a, b, np.zeros_like(a), np.zeros(4096, "f4"), rounds)
        np.testing.assert_array_equal(run.outputs["c"], a @ b)
        assert run.core_type == "mix"
        assert {"TPUSH", "TPOP"} <= set(run.timeline.op.values)
        # A5's TPipe leaves its surplus credit set.
        assert set(kinds(run)) <= ({"flag-leak"} if arch == "a5" else set())


# The vector cores fill slots in place, and the cube core reads each slot's first word.
IN_PLACE = """
    __global__ AICORE void count(int* slots, int* seen, bool frees) {
        using Pipe = TPipe<4, DIRECTION, 128, 2>;
        using Slot = GlobalTensor<int, Shape<1, 1, 1, 1, 16>, Stride<1, 1, 1, 16, 1>>;
        Pipe pipe(slots, 0, 0);
        Slot slot;
        for (int i = 0; i < 5; ++i) {
    #ifdef __DAV_VEC__
            TALLOC<Pipe, Slot, TILE_UP_DOWN>(pipe, slot);
            pipe_barrier(PIPE_ALL);
            *slot.data() = 10 * i + get_subblockid();
            TPUSH<Pipe, Slot, TILE_UP_DOWN>(pipe, slot);
    #else
            TPOP<Pipe, Slot, TILE_UP_DOWN>(pipe, slot);
            seen[2 * i] = slot.data()[0];
            seen[2 * i + 1] = slot.data()[16];
            if (frees) TFREE<Pipe, Slot, TILE_UP_DOWN>(pipe, slot);
    #endif
        }
    }
"""


def test_slots_are_filled_in_place_and_must_be_freed(load_cpp):
    kernel = load_cpp(IN_PLACE, defines={"DIRECTION": "DIR_V2C"})
    run = kernel.launch(np.zeros(64, "i4"), np.zeros(10, "i4"), True)
    assert list(run.outputs["seen"]) == [10 * i + half for i in range(5) for half in (0, 1)]
    assert kinds(run, ["error"]) == []
    assert "deadlock" in kinds(kernel.launch(np.zeros(64, "i4"), np.zeros(10, "i4"), False))


def test_a_product_is_converted_as_it_is_pushed(load_cpp):
    kernel = load_cpp("""
        __global__ AICORE void scaled(int8_t* ones, half* slots) {
            using Pipe = TPipe<0, DIR_C2V, 512, 2>;
            Pipe pipe(slots, 0, 0);
        #ifdef __DAV_CUBE__
            Tile<TileType::Mat, int8_t, 32, 32, BLayout::ColMajor, 32, 32, SLayout::RowMajor> both;
            TileLeft<int8_t, 16, 32> left; TileRight<int8_t, 32, 16> right; TileAcc<int, 16, 16> product;
            TASSIGN(both, 0); TASSIGN(left, 0); TASSIGN(right, 0); TASSIGN(product, 0);
            GlobalTensor<int8_t, Shape<1, 1, 1, 32, 32>, Stride<1, 1, 1, 32, 1>> in(ones);
            TLOAD(both, in); pipe_barrier(PIPE_ALL);
            TEXTRACT(left, both, 0, 0); TEXTRACT(right, both, 0, 0); pipe_barrier(PIPE_ALL);
            TMATMUL(product, left, right); pipe_barrier(PIPE_ALL);
            SET_QUANT_SCALAR<half>(0.25f);
            TPUSH<Pipe, decltype(product), FixpipeParams<LayoutMode_t::NZ2ND, DEQF16>>(pipe, product);
        #else
            pipe.cons.wait();
        #endif
        }
    """)
    run = kernel.launch(np.ones((32, 32), "i1"), np.zeros(256, "f2"))
    assert (run.outputs["slots"] == 32 * 0.25).all()
    assert kinds(run) == []
