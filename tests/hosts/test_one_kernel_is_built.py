"""A program's launch builds its own kernel, and not the file's others."""

from dataclasses import replace

import pytest

from npuviz.frontends.cpp.build import Unit
from npuviz.frontends.cpp.compile_limits import CompileLimits
from npuviz.targets import A2A3

SOURCE = r"""
template <int N>
__global__ AICORE void fill(__gm__ int* x) { x[0] = N; }
__global__ AICORE void clear(__gm__ int* x) { x[0] = 0; }
template <int N>
void launch(int* x, void* stream) {
  clear<<<1, nullptr, stream>>>(x);
  fill<N><<<1, nullptr, stream>>>(x);
}
template void launch<1>(int* x, void* stream);
#define INSTANTIATE(N)                          \
  template void launch<N>(int* x, void* stream); \
  template void launch<N + 1>(                   \
      int* x, void* stream);
INSTANTIATE(2)
"""


@pytest.mark.slow
@pytest.mark.parametrize("entry", ["fill<3>", "clear"])
def test_only_the_launched_kernel_is_compiled(tmp_path, entry):
    (path := tmp_path / "kernels.cpp").write_text(SOURCE)
    unit = replace(Unit.read(path, A2A3, (), (), CompileLimits(1 << 20, 300, 8 << 30)), is_only_for_kernels=True)
    module, _ = unit.parse("vector", f"auto npuviz_entry = &::{entry};")
    kernels = [function for function in module.functions.values() if function.is_kernel]
    assert [module.debug.qualified_name(kernel.info) for kernel in kernels] == [entry]
