"""The host's side of Matmul and of the other high-level calls."""

import numpy as np
import pytest
from support.hosts import HOST_MARKS, npuviz_run

pytestmark = HOST_MARKS
FIELDS = "usedCoreNum singleCoreM singleCoreN singleCoreK baseM baseN baseK depthA1 depthB1 dbL0A dbL0C".split()
MAIN = """
#include "tiling/tiling_api.h"
using namespace matmul_tiling;
int main() {
    const int cases[][7] = {%s};
    for (const auto& [m, n, k, cores, base_m, base_n, size] : cases) {
        MultiCoreMatmulTiling tiler(*platform_ascendc::PlatformAscendCManager::GetInstance());
        const DataType type = size == 1 ? DataType::DT_INT8 : size == 2 ? DataType::DT_FLOAT16 : DataType::DT_FLOAT;
        tiler.SetAType(TPosition::GM, CubeFormat::ND, type);
        tiler.SetBType(TPosition::GM, CubeFormat::ND, type);
        tiler.SetDim(cores), tiler.SetShape(m, n, k), tiler.SetFixSplit(base_m, base_n), tiler.EnableBias(true);
        optiling::TCubeTiling tiling;
        TCubeTiling saved;
        std::cout << tiler.GetTiling(tiling);
        tiling.SaveToBuffer(&saved, tiling.GetDataSize());
        std::cout %s << std::endl;
    }
}
"""
IMPOSSIBLE = [(0, 8, 8, 1, -1, -1, 2), (512, 512, 64, 1, 256, 256, 2), (512, 512, 64, 1, 16, 512, 2)]


@pytest.fixture
def cases(rng):
    free = [(*rng.integers(1, 3000, 3), rng.integers(1, 49), -1, -1, 2 ** rng.integers(3)) for _ in range(200)]
    fixed = [(*rng.integers(256, 3000, 3), rng.integers(1, 49), *rng.choice([32, 128], 2), 2) for _ in range(50)]
    return np.array(free + fixed + IMPOSSIBLE)


def test_a_split_covers_the_product_and_fits_the_buffers(cases, tmp_path, capfd):
    listed = ", ".join("{" + ", ".join(map(str, case)) + "}" for case in cases)
    (tmp_path / "main.cpp").write_text(MAIN % (listed, "".join(f" << ' ' << saved.{name}" for name in FIELDS)))
    outcome = npuviz_run(capfd, tmp_path / "main.cpp")
    assert outcome.status == 0, outcome.err
    rows = np.array([line.split() for line in outcome.out.splitlines()], int)
    count = len(cases) - len(IMPOSSIBLE)
    assert (rows[:count, 0] == 0).all() and (rows[count:, 0] == -1).all()

    m, n, k, cores, fixed_m, fixed_n, size = cases[:count].T
    _, used, single_m, single_n, single_k, base_m, base_n, base_k, depth_a, depth_b, db_a, db_c = rows[:count].T
    assert (used == np.ceil(m / single_m) * np.ceil(n / single_n)).all() and (used <= cores).all()
    assert (single_k == k).all()
    assert ((fixed_m == -1) | ((base_m == fixed_m) & (base_n == fixed_n))).all()
    assert (np.stack([base_m, base_n, base_k]) % 16 == 0).all()
    assert (np.maximum(base_m, base_n) * base_k * size * db_a <= 64 << 10).all()
    assert (base_m * base_n * 4 * db_c <= 128 << 10).all()
    assert ((base_m * depth_a + base_n * depth_b) * base_k * size <= 512 << 10).all()
