"""The kernel that a variable is left with when the cell that defines it no longer compiles."""

import warnings
from typing import Any

from npuviz.api.kernel import Kernel, program_of
from npuviz.api.run import Run


class OutdatedKernel(Kernel):
    """It still launches, with a warning. A puzzle does not grade it."""

    def __init__(self, kernel: Kernel, variable: str) -> None:
        super().__init__(program_of(kernel))
        self.variable = variable

    def launch(self, *positional: object, **options: Any) -> Run:
        words = f"the cell that defines `{self.variable}` did not compile, and this launch runs its earlier text"
        warnings.warn(words, stacklevel=2)
        return super().launch(*positional, **options)
