"""Names, entries, scalar code and the build cache."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ml_dtypes import bfloat16
from support import kinds

import npuviz
from npuviz.frontends.cpp import decode, text, toolchain
from npuviz.frontends.cpp.guest import Sandbox
from npuviz.isa import relocation
from npuviz.util import build_cache

ROW = (
    "using Row = Tile<TileType::Vec, float, 1, 8>; using Gm = GlobalTensor<float, Shape<1,1,1,1,8>, Stride<8,8,8,8,1>>;"
)


def test_tiles_go_by_the_users_names(load_cpp):
    kernel = load_cpp(f"""
        #include <array>
        {ROW}
        struct Stage {{ int count; Row in[2]; }};
        Row made(int address) {{ Row local; TASSIGN(local, address); return local; }}
        void by_value(Row copy, float* x) {{ Gm g(x); TLOAD(copy, g); }}
        void by_reference(Row& alias, float* x) {{ Gm g(x); TLOAD(alias, g); }}
        __global__ AICORE void kernel(__gm__ float* x) {{
          Row grid[2][3], plain = made(32), later;
          Stage stage;
          std::array<Row, 2> boxed;
          TASSIGN(grid[1][2], 0); TASSIGN(stage.in[1], 64); TASSIGN(boxed[1], 96);
          later = made(128);
          by_value(grid[1][2], x); by_reference(plain, x + 1); by_value(stage.in[1], x + 2);
          [&] {{ by_reference(boxed[1], x + 3); by_reference(later, x + 4); }}();
          {{ Row twin; TASSIGN(twin, 160); by_value(twin, x + 5); }}
          {{ Row twin; TASSIGN(twin, 192); by_value(twin, x + 6); }}
        }}
    """)
    run = kernel.launch(np.arange(16, dtype="float32"))
    run.seek(6)
    names = ["grid[1][2]", "plain", "stage.in[1]", "boxed[1]", "later", "twin"]
    assert [run.tile(name)[0, 0].item() for name in names] == list(range(6))
    assert run.timeline.line.values.tolist() == [5, 6, 5, 6, 6, 5, 5]
    run.seek(7)
    with pytest.raises(npuviz.ArgumentError, match="ambiguous: say 'twin@15' or 'twin@16'"):
        run.tile("twin")
    assert run.tile("twin@16")[0, 0] == 6
    with pytest.raises(npuviz.ArgumentError, match=r"no tile named 'local'; its tiles are: .*plain"):
        run.tile("local")


def test_scalar_code_computes_as_numpy_does(load_cpp, rng):
    kernel = load_cpp("""
        #include <cstring>
        struct Pair { int32_t a; int16_t b[2]; };
        __global__ AICORE void kernel(float* x, half* h, bfloat16_t* b, float* back, Pair* pairs, half scale, int n) {
          for (int i = 0; i < n; ++i) { h[i] = x[i]; b[i] = x[i]; back[i] = h[i] * scale; }
          back[n] = std::exp(x[0]) + std::max(sqrtf(2), std::fabs(x[1]));
          Pair copy = pairs[0];
          copy.b[1] += sizeof(long) + sizeof(void*);
          pairs[1] = copy;
          memset(pairs, 0, sizeof(Pair));
        }
    """)
    edges = [0.5, -3, 0, -0.0, 65504, 65519.9, 65520, np.inf, 2**-24, 2**-25, 1.5 * 2**-24, 2**-14, 1 + 2**-11, 2047.5]
    x = np.r_[edges, rng.standard_normal(100) * 10.0 ** rng.integers(-9, 6, 100)].astype("float32")
    pairs = np.array([(7, [1, 2]), (0, [0, 0])], [("a", "i4"), ("b", "i2", 2)])

    arrays = x, np.zeros(x.size, "float16"), np.zeros(x.size, bfloat16), np.zeros(x.size + 1, "float32"), pairs
    outputs = kernel.launch(*arrays, 0.3, x.size).outputs
    with np.errstate(over="ignore"):
        assert outputs["h"].values.tobytes() == x.astype("float16").tobytes()
        np.testing.assert_array_equal(outputs["back"][:-1], x.astype("float16") * np.float16(0.3))
    assert outputs["b"].values.tobytes() == x.astype(bfloat16).tobytes()
    assert outputs["back"][-1].item() == pytest.approx(np.exp(0.5) + 3)
    assert outputs["pairs"].values.view("i2").tolist() == [0, 0, 0, 0, 7, 0, 1, 18]


ENTRIES = """
    namespace ops {
    template <typename T, int N> __global__ AICORE void fill(__gm__ T* out) { out[16 * block_idx] = N + block_num; }
    __global__ AICORE void clear(__gm__ int32_t* out) { out[0] = 0; }
    }
    // not a launch: clear<<<1, 0, 0>>>(out)
    #define LAUNCH(N) ops::fill<int32_t, (N > 2)> \\
        <<<blocks, nullptr, stream>>>((int32_t*)out)
    template <int N> void wrapper(uint8_t* out, void* stream, int blocks) { if (blocks < 9) LAUNCH(N); else return; }
    extern "C" void call(uint8_t* out, void* stream, int blocks) { wrapper<3>(out, stream, blocks); }
"""


def test_an_entry_is_a_template_instance_or_a_wrapper(load_cpp):
    out = np.zeros(32, "int32")
    assert load_cpp(ENTRIES, "ops::fill<int, 40>").launch(out, block_dim=2).outputs["out"].values[::16].tolist() == [
        42,
        42,
    ]
    wrapper = load_cpp(ENTRIES, "call")
    assert wrapper.launch(out, None, 2).outputs["out"].values[::16].tolist() == [3, 3]
    with pytest.raises(npuviz.ArgumentError, match="block_dim is 1, but the host wrapper `call` launches 2"):
        wrapper.launch(out, None, 2, block_dim=1)
    with pytest.raises(npuviz.ArgumentError, match="launches no kernel"):
        wrapper.launch(out, None, 9)
    with pytest.raises(npuviz.ArgumentError, match="block_dim that `call` launches with must be"):
        wrapper.launch(out, None, 0)


@pytest.mark.parametrize("entry", [None, "nope", "ops::fill", "a b; c"])
def test_a_wrong_entry_lists_the_entries(load_cpp, entry):
    with pytest.raises(
        npuviz.EntryError, match=r"(?s)kernels: .*ops::clear.*host wrappers: .*call.*fill<typename T, int N>"
    ):
        load_cpp(ENTRIES, entry)


def test_the_only_kernel_needs_no_entry(load_cpp):
    kernel = load_cpp("namespace a::b { __global__ AICORE void only(int* out, int block_dim) { *out = block_dim; } }")
    assert kernel.launch(np.zeros(1, "int32"), args={"block_dim": 7}).outputs["out"] == 7


@pytest.mark.parametrize("entry", [None, "kernel"])
def test_a_kernel_that_is_guarded_out_says_so(load_cpp, entry):
    with pytest.raises(npuviz.EntryError, match="guards compile `kernel` to nothing for arch='a5'"):
        load_cpp("#if __CCE_AICORE__ == 220\n__global__ AICORE void kernel() {}\n#endif", entry, arch="a5")


def test_a_file_for_one_kind_of_core_need_not_compile_for_the_other(load_cpp):
    kernel = load_cpp(
        "#ifdef __DAV_VEC__\nint helper() { return 4; }\n#endif\n__global__ void k(int* x) { *x = helper(); }"
    )
    assert kernel.launch(np.zeros(1, "int32")).outputs["x"] == 4
    with pytest.raises(npuviz.CompileError, match=r"(?s)helper.*cube core"):
        kernel.launch(np.zeros(1, "int32"), core_type="cube")


def test_an_inferred_vector_launch_notes_the_subblock_id(load_cpp):
    kernel = load_cpp("__global__ void k(int* x) { x[16 * get_subblockid()] = get_subblockdim(); }")
    x = np.zeros(32, "int32")
    assert "core-type" in kinds(kernel.launch(x), ["note"])
    assert "core-type" not in kinds(kernel.launch(x, core_type="vector"), ["note"])


@pytest.mark.parametrize("include", ['#include "value.h"', '#define FILE "value.h"\n#include FILE'])
@pytest.mark.slow
def test_the_cache_is_used_until_anything_changes(load_cpp, tmp_path, monkeypatch, include):
    compiles = []
    real = toolchain.to_ir
    monkeypatch.setattr(toolchain, "to_ir", lambda *given, **named: compiles.append(1) or real(*given, **named))

    def result(**defines):
        kernel = load_cpp(f"{include}\n__global__ void k(int* x) {{ *x = VALUE * SCALE; }}", defines=defines)
        return kernel.launch(np.zeros(1, "int32")).outputs["x"].item(), len(compiles)

    (tmp_path / "value.h").write_text("#define VALUE 1")
    assert [result(SCALE=2), result(SCALE=2), result(SCALE=3)] == [(2, 1), (2, 1), (3, 2)]
    (tmp_path / "value.h").write_text("#define VALUE 5")
    assert result(SCALE=2) == (10, 3)
    for entry in build_cache.folder().glob("kernel-*"):
        entry.write_text(entry.read_text()[:-20])
    assert result(SCALE=2) == (10, 4)


def test_a_cache_folder_that_cannot_be_made_is_done_without(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("NPUVIZ_CACHE_DIR", str(tmp_path / "file/cache"))
    assert build_cache.store("probe", lambda out: out.write_text("kept")).read_text() == "kept"


# The last character of the first comment ends in a backslash in GBK, which would swallow the next line.
SAVED = '// 加载數據誠\n#include "the part.h"\n__global__ AICORE void k(int* x) {\n\t*x = PART; /* 注释 */\n}\n'


@pytest.mark.parametrize(
    ("encoding", "newline"),
    [("utf-8", "\r\n"), ("utf-8-sig", "\n"), ("gbk", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")],
)
@pytest.mark.slow
def test_source_as_people_save_it(tmp_path, encoding, newline):
    folder = tmp_path / "my kernels; (新) #1 $x"
    (folder / "in clude").mkdir(parents=True)
    source = SAVED.replace("\n", newline)
    assert "誠".encode("gbk").endswith(b"\\")
    (folder / "my 'add'.txt").write_bytes(source.encode(encoding))
    (folder / "in clude/the part.h").write_bytes(f"// 誠{newline}#define PART 6{newline}".encode(encoding))
    run = npuviz.load(folder / "my 'add'.txt", include_dirs=[folder / "in clude"]).launch(np.zeros(1, "int32"))
    assert (run.outputs["x"].item(), run.timeline.line.item()) == (6, 4)
    assert run.timeline.file.item() == str(folder / "my 'add'.txt")
    assert "*x = PART; /* 注释 */" in run._record.launch.sources[run.timeline.file.item()]


@given(
    st.lists(
        st.sampled_from(
            [
                "k<<<1,\n0>>>(x);",
                "a::k<T, 1 << 2><<<n>>> (x);",
                "// <<<1>>>(\n",
                '"<<<1>>>("',
                "\n",
                "1'000;",
                "else JOIN(a, b)<\nN>\n<<<1>>> (x);",
                "a << b;",
            ]
        )
    )
)
def test_rewriting_launches_keeps_lines_comments_and_strings(pieces):
    source = "".join(pieces)
    rewritten = text.rewrite_launches(source)
    assert rewritten.count("\n") == source.count("\n")
    assert rewritten.count("npuviz::Launch") == sum("(x)" in piece for piece in pieces)
    assert rewritten.count("<<<") == sum("<<<1>>>(" in piece for piece in pieces)
    assert rewritten.count(": JOIN(a, b)") == sum("JOIN" in piece for piece in pieces)
    assert rewritten.count(": a::k<T, 1 << 2> (x)") == sum(piece.startswith("a::") for piece in pieces)


def test_short_and_long_cores_run_alike_with_every_shortcut_and_with_none(load_cpp, monkeypatch):
    kernel = load_cpp("""
        __global__ AICORE void k(__gm__ float* x, __gm__ float* z) {
          Tile<TileType::Vec, float, 1, 8> t;
          TASSIGN(t, 0);
          for (int i = 0; i < (get_block_idx() == 2 ? 400 : 5); ++i) {
            const long at = 8 * (i % 97) - 8;  // once before the array, and later past its end
            GlobalTensor<float, Shape<1, 1, 1, 1, 8>, Stride<8, 8, 8, 8, 1>> from(x + at), to(z + 8 * get_block_idx());
            TLOAD(t, from);
            pipe_barrier(PIPE_ALL);
            TSTORE(to, t);
            pipe_barrier(PIPE_ALL);
          }
        }
    """)
    arguments = (np.arange(512, dtype="float32"), np.zeros(32, "float32"))
    runs = [kernel.launch(*arguments, block_dim=4)]
    monkeypatch.setattr(decode, "_MAX_REMEMBERED", 40)
    runs.append(kernel.launch(*arguments, block_dim=4))
    monkeypatch.setattr(Sandbox, "run_briefly", lambda *_: None)
    monkeypatch.setattr(relocation, "can_move", lambda steps: False)
    plain = kernel.launch(*arguments, block_dim=4)
    assert plain.outputs["z"][::8].values.tolist() == [24, 24, 8 * (399 % 97) - 8, 24]
    for run in runs:
        assert run.outputs["z"].identical(plain.outputs["z"]) and run.timeline.identical(plain.timeline)
        assert list(map(str, run.findings)) == list(map(str, plain.findings))
        assert [step.accesses for step in run._record.instructions] == [
            step.accesses for step in plain._record.instructions
        ]
