"""M and FIX taking turns through the unit flags of L0C."""

import numpy as np
import pytest
from support import kinds

import npuviz
from npuviz import pto


@pytest.mark.parametrize(("product", "store", "expected"), [(3, 3, []), (0, 0, ["race"]), (2, 3, ["deadlock"])])
def test_unit_flags_order_a_product_and_its_store(product, store, expected):
    @npuviz.kernel
    def kernel(out):
        a, b, c = pto.TileLeft("float16", 16, 16), pto.TileRight("float16", 16, 16), pto.TileAcc("float32", 16, 16)
        for tile in (a, b, c):
            pto.TASSIGN(tile, 0)
        pto.TMATMUL(c, a, b, phase=product)
        pto.TSTORE(pto.GlobalTensor(out, (16, 16)), c, phase=store)

    assert kinds(kernel.launch(np.zeros((16, 16), "f4")), ["error"]) == expected


@pytest.mark.parametrize(
    ("rows", "cols", "store", "leaks"), [(16, 32, 3, False), (5, 32, 3, False), (16, 16, 3, True), (16, 32, 2, True)]
)
def test_a_final_store_lowers_the_flags_of_the_fractals_that_it_touches(rows, cols, store, leaks):
    @npuviz.kernel
    def kernel(out):
        a, b = pto.TileLeft("float16", 16, 16), pto.TileRight("float16", 16, 32)
        c = pto.TileAcc("float32", 16, 32, rows, cols)
        for tile in (a, b, c):
            pto.TASSIGN(tile, 0)
        pto.TMATMUL(c, a, b, phase=pto.AccPhase.Final)
        pto.TSTORE(pto.GlobalTensor(out, (rows, cols)), c, phase=store)

    assert ("flag-leak" in kinds(kernel.launch(np.zeros((16, 32), "f4")))) == leaks
