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
