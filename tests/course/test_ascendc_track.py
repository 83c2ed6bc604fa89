"""The Ascend C lessons: wrong and lazy answers fail for a reason that teaches, and right ones pass however written."""

import re
from functools import cache

import nbformat
import numpy as np
import pytest
from support import ROOT
from support.hosts import HOST_MARKS

import npuviz
from npuviz.api.kernel import Kernel, program_of
from npuviz.cli.file_magic import write_cell
from npuviz.cli.magic import compile_cell
from npuviz.course import ascendc
from npuviz.course.traffic import working_cycles

NOTEBOOKS = ROOT / "notebooks"
STARTER = "the starter"


def code_cells(lesson, tag=None):
    cells = nbformat.read(NOTEBOOKS / f"ascendc-{lesson}.ipynb", 4).cells
    return [
        cell.source for cell in cells if cell.cell_type == "code" and (not tag or tag in cell.metadata.get("tags", ()))
    ]


def solution(name, edits=()):
    source = (NOTEBOOKS / f"solutions/ascendc-{name}.cpp").read_text()
    for old, new in edits:
        assert old in source, old
        source = source.replace(old, new)
    return source


def before(line, added):
    return line, f"{added}\n{line}"


def instead_of_the_loop(code):
    return before("  for (int start", f"{code}\nreturn;")


ADD = "Add(zLocal, xLocal, yLocal, TILE);"
SCALAR_ADD = ADD, "for (int i = 0; i < TILE; ++i) zLocal.SetValue(i, xLocal.GetValue(i) + yLocal.GetValue(i));"
NO_HAND_OVER = [("yQueue.EnQue(yLocal);", ""), ("yLocal = yQueue.DeQue<float>();", "")]
Y_BY_FLAGS = before(ADD, "SetFlag<HardEvent::MTE2_V>(EVENT_ID5); WaitFlag<HardEvent::MTE2_V>(EVENT_ID5);")
LOAD, STORE = "DataCopyPad(xLocal, xGm[start], piece, {false, 0, 0, 0});", "DataCopyPad(zGm[start], zLocal, piece);"
FOLD, RESET = "Max(best, best, xLocal, count);", "Duplicate(best, LOWEST, TILE);"
REDUCE = "ReduceMax(zLocal, best, work, TILE);"
ROWS = "int row = GetBlockIdx(); row < rows; row += GetBlockNum()"
IN_A_VARIABLE = [(RESET, "float most = LOWEST;"), (REDUCE, "zLocal.SetValue(0, most);")]

# By lesson, each answer as edits to the solution, then the verdict's reason and some of its words. A pass has none.
KERNELS = {
    "1-queues": {
        STARTER: (None, "queue", "no free buffer in `yQueue`"),
        "the solution": ([], "", ""),
        "two smaller buffers": ([("TILE = 64", "TILE = 32"), ("Queue, 1, TILE", "Queue, 2, TILE")], "", ""),
        "operands swapped": ([(ADD, "Add(zLocal, yLocal, xLocal, TILE);")], "", ""),
        "only FreeTensor added": (NO_HAND_OVER, "race", "yQueue"),
        "freed too soon": (
            [(ADD, ""), ("yQueue.FreeTensor(yLocal);", f"yQueue.FreeTensor(yLocal); {ADD}")],
            "queue",
            "",
        ),
        "a barrier": ([*NO_HAND_OVER, before(ADD, "PipeBarrier<PIPE_ALL>();")], "no_full_barrier", "every pipe"),
        "flags by hand": ([*NO_HAND_OVER, Y_BY_FLAGS], "queues_do_the_sync", "`EnQue`"),
        "a scalar loop in UB": ([SCALAR_ADD], "no_scalar_work", "one element at a time"),
        "a scalar loop in GM": (
            [instead_of_the_loop("for (int i = 0; i < n; ++i) zGm.SetValue(i, xGm.GetValue(i) + yGm.GetValue(i));")],
            "no_scalar_work",
            "one element at a time",
        ),
        "one length": ([("start < n", "start < 192")], "out-of-bounds", "`n = 64`"),
        "one huge tile": ([("TILE * sizeof", "n * sizeof"), ("TILE)", "n)")], "reuses_buffers", "`n = 640`"),
        "tiny tiles": ([("TILE = 64", "TILE = 8")], "at_most_transfers", "fixed cost"),
    },
    "2-two-buffers": {
        STARTER: (None, "double_buffered", "`InitBuffer`"),
        "the solution": ([], "", ""),
        "three buffers": ([("8192", "4096"), ("Queue, 2,", "Queue, 3,"), (", 1>", ", 3>")], "", ""),
        "flags by hand": ([*NO_HAND_OVER, Y_BY_FLAGS], "", ""),
        "the depth, not the buffers": ([("Queue, 2,", "Queue, 1,"), (", 1>", ", 2>")], "double_buffered", "`x`"),
        "one buffer for z": ([("zQueue, 2,", "zQueue, 1,")], "double_buffered", "`z`"),
        "too large for UB": ([("8192", "16384")], "out-of-bounds", "UB"),
        "a tile that fits one length": ([("8192", "6144")], "out-of-bounds", "`n = 32768`"),
        "tiny tiles": ([("8192", "512")], "at_most_transfers", "fixed cost"),
        "a barrier": ([before(ADD, "PipeBarrier<PIPE_ALL>();")], "no_full_barrier", "every pipe"),
        "taking turns": (
            [(ADD, f"{ADD} SetFlag<HardEvent::V_MTE2>(EVENT_ID5); WaitFlag<HardEvent::V_MTE2>(EVENT_ID5);")],
            "loads_overlap_compute",
            "take turns",
        ),
    },
    "3-tails": {
        STARTER: (None, "out-of-bounds", "`n = 203`"),
        "the solution": ([], "", ""),
        "DataCopy for whole tiles": (
            [
                (LOAD, f"if (count == TILE) DataCopy(xLocal, xGm[start], TILE); else {LOAD}"),
                (STORE, f"if (count == TILE) DataCopy(zGm[start], zLocal, TILE); else {STORE}"),
            ],
            "",
            "",
        ),
        "zeros as padding": ([("{false, 0, 0, 0}", "{true, 0, uint8_t(-count & 7), 0}")], "", ""),
        "the store rounds down": ([(STORE, "DataCopy(zGm[start], zLocal, count);")], "values", "`z[200]`"),
        "the load rounds up": ([(LOAD, "DataCopy(xLocal, xGm[start], (count + 7) / 8 * 8);")], "out-of-bounds", "`x`"),
        "elements for bytes": ([("count * sizeof(float)", "count")], "values", "`z[16]`"),
        "the tail dropped": ([("start < n", "start + TILE <= n")], "values", "Nothing stored it"),
        "always a tail": ([("min(TILE, n - start)", "start + TILE < n ? TILE : n % TILE")], "values", "`n = 64`"),
        "one tail": ([("min(TILE, n - start)", "start + TILE <= n ? TILE : 11")], "out-of-bounds", "`n = 1`"),
        "a scalar tail": (
            [before(LOAD, "for (int i = count / 8 * 8; i < count; ++i) zGm.SetValue(start + i, xGm.GetValue(i));")],
            "no_scalar_work",
            "one element at a time",
        ),
        "one element a tile": ([("TILE = 64", "TILE = 1")], "at_most_transfers", "fixed cost"),
        "one buffer": ([("Queue, 2,", "Queue, 1,")], "double_buffered", "same buffer"),
    },
    "5-reduction": {
        STARTER: (None, "values", "`z[0]`"),
        "the solution": ([], "", ""),
        "each tile's result in a variable": (
            [*IN_A_VARIABLE, (FOLD, "ReduceMax(best, xLocal, work, count); most = max(most, best.GetValue(0));")],
            "",
            "",
        ),
        "starting from the first tile": (
            [
                (RESET, ""),
                (FOLD, f"if (start == 0) Adds(best, xLocal, 0.0f, count); else {FOLD}"),
                (REDUCE, "ReduceMax(zLocal, best, work, min(TILE, cols));"),
            ],
            "",
            "",
        ),
        "starting from zero": ([("best, LOWEST", "best, 0.0f")], "values", "every value is negative"),
        "starting from a guess": ([("best, LOWEST", "best, -1e9f")], "values", "lowest float"),
        "one start for all rows": ([(RESET, f"if (row < 4) {RESET}")], "values", "`z[4]`"),
        "the padding counts": ([(FOLD, FOLD.replace("count", "TILE"))], "values", ""),
        "a scalar loop": (
            [*IN_A_VARIABLE, (FOLD, "for (int i = 0; i < count; ++i) most = max(most, xLocal.GetValue(i));")],
            "vector_unit_reduces",
            "one element at a time",
        ),
        "one core": ([(ROWS, "int row = 0; GetBlockIdx() == 0 && row < rows; ++row")], "at_most_per_core", "Core 0"),
        "one huge tile": ([("TILE = 64", "TILE = 1024")], "reuses_buffers", "keep the tiles small"),
        "one buffer": ([("xQueue, 2,", "xQueue, 1,")], "double_buffered", "same buffer"),
        "a barrier": ([before(FOLD, "PipeBarrier<PIPE_ALL>();")], "no_full_barrier", "every pipe"),
    },
}
PUZZLES = dict(zip(KERNELS, (ascendc.queues, ascendc.two_buffers, ascendc.tails, ascendc.reduction), strict=True))


def all_answers(lesson):
    """Build a lesson's answers as one kernel, whose last argument chooses among them. That saves a build for each."""
    parts, calls = ['#include "kernel_operator.h"'], []
    name, parameters = re.search(r"void (\w+)\((.*?)\)", solution(lesson)).groups()
    arguments = ", ".join(parameter.split()[-1] for parameter in parameters.split(","))
    for number, (edits, *_) in enumerate(KERNELS[lesson].values()):
        source = code_cells(lesson, "starter")[0] if edits is None else solution(lesson, edits)
        source = source.partition('"kernel_operator.h"')[2].replace('extern "C" __global__', "")
        parts.append(f"namespace answer{number} {{{source}\n}}")
        calls.append(f"if (answer == {number}) answer{number}::{name}({arguments});")
    parts += [f"__global__ __aicore__ void choose({parameters}, int answer) {{", *calls, "}"]
    return compile_cell("", "\n".join(parts), "ascendc")[1]


@pytest.fixture(scope="module")
def built():
    yield (build := cache(all_answers))
    build.cache_clear()


class OneAnswer(Kernel):
    def __init__(self, kernel, number):
        super().__init__(program_of(kernel))
        self.number = number

    def launch(self, *, args, **options):
        return super().launch(args={**args, "answer": self.number}, **options)


@pytest.mark.slow
@pytest.mark.xdist_group("ascendc track")
@pytest.mark.parametrize(("lesson", "answer"), [(lesson, answer) for lesson in KERNELS for answer in KERNELS[lesson]])
def test_a_kernels_verdict(built, lesson, answer):
    _, reason, words = KERNELS[lesson][answer]
    verdict = PUZZLES[lesson].check(OneAnswer(built(lesson), list(KERNELS[lesson]).index(answer)), seed=0)
    assert (verdict.reason, words in verdict.message) == (reason, True), verdict


SHARE, BLOCKS, TILE = "(n + cores - 1) / cores", "(n + share - 1) / share", "ubBytes / 4 / 32 * 8"
TILINGS = {
    STARTER: (None, "at_most_per_core", "Core 0"),
    "the solution": ([], "", ""),
    "no share below 2048": ([(SHARE, f"({SHARE} + 2047) / 2048 * 2048"), (TILE, "2048")], "", ""),
    "rounded down": ([(SHARE, "std::max(1, n / cores)"), (BLOCKS, "std::min(n, cores)")], "values", "Nothing stored"),
    "always every core": ([(BLOCKS, "cores")], "no_idle_block", "1 element"),
    "the cores of one chip": ([("chip.GetCoreNumAiv()", "40")], "no_more_blocks_than_cores", "6 vector cores"),
    "a few cores": ([("chip.GetCoreNumAiv()", "6")], "at_most_per_core", "40 vector cores"),
    "the share as one tile": ([(TILE, "share")], "out-of-bounds", "UB"),
    "tiny tiles": ([(TILE, "512")], "at_most_transfers", "fixed cost"),
}


def write_project(lesson):
    for source in code_cells(lesson):
        if source.startswith("%%cpp_file"):
            write_cell(*source.removeprefix("%%cpp_file").split("\n", 1))


def on_a_host(test):
    for mark in HOST_MARKS:
        test = mark(test)
    return test


def combine_hosts(path, solved, answers, *, after=""):
    """Put all the answers into one tiling function, and give the file from which it reads which to use."""
    choice, name = path.with_name("choice"), re.search(r"\w+TilingFunc", path.read_text())[0]
    sources = [path.read_text() if edits is None else solution(solved, edits) for edits, *_ in answers.values()]
    functions = [source.replace(name, f"Answer{number}") for number, source in enumerate(sources)]
    chooser = f"""
        #include <cstdio>
        ge::graphStatus {name}(gert::TilingContext* context) {{
          int answer;
          std::fscanf(std::fopen("{choice}", "r"), "%d", &answer);
          decltype(&Answer0) answers[] = {{{", ".join(f"Answer{number}" for number in range(len(sources)))}}};
          const ge::graphStatus status = answers[answer](context);
          {after}
          return status;
        }}"""
    path.write_text("\n".join([*functions, chooser]))
    return choice


def assert_verdicts(puzzle, folder, answers, choice):
    for number, (answer, (*_, reason, words)) in enumerate(answers.items()):
        choice.write_text(str(number))
        verdict = puzzle.check(folder, seed=0)
        assert (verdict.reason, words in verdict.message) == (reason, True), (answer, verdict)


@on_a_host
def test_the_verdicts_on_tiling_functions(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_project("4-tiling")
    choice = combine_hosts(tmp_path / "SquareCustom/op_host/square_custom_tiling.cpp", "4-tiling", TILINGS)
    assert_verdicts(ascendc.tiling, "SquareCustom", TILINGS, choice)


BY_COLUMNS = [
    ("across = (plan.N + plan.singleCoreN - 1) / plan.singleCoreN", "down = Ceil(plan.M, plan.singleCoreM)"),
    ("GetBlockIdx() / across", "GetBlockIdx() % down"),
    ("GetBlockIdx() % across", "GetBlockIdx() / down"),
]
# Edits to the host's solution and to the kernel's. None stands for the starter.
PRODUCTS = {
    STARTER: (None, None, "at_most_per_core", "Core 0"),
    "only the host mended": ([], None, "race", "`c`"),
    "the solution": ([], [], "", ""),
    "patches numbered by columns": ([], BY_COLUMNS, "", ""),
    "no tails": ([], [("mm.SetTail(", "(void)max(")], "out-of-bounds", ""),
    "one width of a": ([], [("row * plan.Ka", "row * 40")], "values", "17 x 300"),
    "the cores of one chip": ([("chip.GetCoreNumAic()", "20")], [], "no_more_blocks_than_cores", "3 cube cores"),
}


@on_a_host
def test_the_verdicts_on_matrix_products(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_project("6-matmul")
    folder = tmp_path / "MatmulCustom"
    tell_the_kernel = "context->GetTilingData<MatmulCustomTiling>()->answer = answer;"
    choice = combine_hosts(
        folder / "op_host/matmul_custom_tiling.cpp", "6-matmul-host", PRODUCTS, after=tell_the_kernel
    )
    header, kernel = folder / "op_kernel/matmul_custom_tiling.h", folder / "op_kernel/matmul_custom.cpp"
    header.write_text(header.read_text().replace("};", "  int answer;\n};"))

    last_shared = "mm, &plan);"
    text = kernel.read_text().partition(last_shared)[0] + last_shared
    for number, (_, edits, *_) in enumerate(PRODUCTS.values()):
        source = kernel.read_text() if edits is None else solution("6-matmul-kernel", edits)
        text += f"if (data.answer == {number}) {{{source.partition(last_shared)[2]}"
    kernel.write_text(text + "}")
    assert_verdicts(ascendc.matmul, folder, PRODUCTS, choice)


def test_a_projects_check_asks_for_the_folder():
    with pytest.raises(npuviz.ArgumentError, match="folder"):
        ascendc.tiling.check(object())


def test_a_cell_keeps_its_line_numbers_in_its_file(tmp_path):
    path = tmp_path / "my project/op_host/tiling.cpp"
    write_cell(f" {path} ", "int second_line; // 第二行\n")
    assert path.read_text("utf-8").splitlines() == ["// tiling.cpp", "int second_line; // 第二行"]
    with pytest.raises(npuviz.Error, match="cannot write"):
        write_cell(str(path / "below.h"), "")
    with pytest.raises(npuviz.ArgumentError, match="Usage"):
        write_cell("", "")


def example(lesson):
    source = next(source for source in code_cells(lesson) if source.startswith("%%ascendc"))
    return compile_cell(*source.removeprefix("%%ascendc").split("\n", 1), "ascendc")[1]


@pytest.mark.slow
def test_the_answers_to_the_predictions():
    x, exponential = np.ones(8 * 4096, "float32"), example("2-two-buffers")
    one, two, three = (working_cycles(exponential.launch(x, x * 0, x.size, buffers)) for buffers in (1, 2, 3))
    assert two < 0.8 * one and three > 0.95 * two

    run = example("3-tails").launch(x[:13], x[:13] * 0, x[:13] * 0, 13)
    assert (run.outputs["plain"].sum(), run.outputs["padded"].sum()) == (8, 13) and run.findings

    run = example("5-reduction").launch(x[:150], x[:1] * 0, 150)
    run.seek(run.timeline.step.size)
    assert run.tile("sumsBuffer").values.ravel().tolist() == [3] * 22 + [2] * 42
