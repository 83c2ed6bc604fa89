"""Many small pieces of Ascend C in one kernel, so that they are compiled once."""

import numpy as np
import pytest

import npuviz


def complaints(run):
    return [finding.message for finding in run.findings if finding.severity != "note"]


class Cases:
    """Each case follows `prologue`, and sees the arrays x, y and out, and a list of numbers, p."""

    def __init__(self, prologue, helpers="", header='#include "kernel_operator.h"\nusing namespace AscendC;', **cases):
        self.names = list(cases)
        branches = "\n".join(f"if (which == {number}) {{ {code} }}" for number, code in enumerate(cases.values()))
        parameters = ", ".join(f"int p{index}" for index in range(12))
        self.text = f"""{header}
            {helpers}
            __global__ __aicore__ void cases(uint8_t* x, uint8_t* y, uint8_t* out, int which, {parameters}) {{
              const int p[] = {{{parameters.replace("int ", "")}}};
              {prologue}
              {branches}
            }}"""

    def fixture(self):
        """Make a fixture that keeps the kernel loaded while a module's tests run."""

        @pytest.fixture(scope="module", autouse=True)
        def loaded(tmp_path_factory):
            path = tmp_path_factory.mktemp("cases") / "cases.cpp"
            path.write_text(self.text)
            self.kernel = npuviz.load(path)
            yield
            del self.kernel

        return loaded

    def launch(self, case, numbers, x, y, out, **options):
        numbers = [*map(int, numbers), *[0] * (12 - len(numbers))]
        return self.kernel.launch(*map(np.ascontiguousarray, (x, y, out)), self.names.index(case), *numbers, **options)
