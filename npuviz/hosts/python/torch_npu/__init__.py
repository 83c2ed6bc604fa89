"""npuviz's stand-in for torch_npu. It is on the path only under `npuviz run` and `npuviz.hosting`.

It imports nothing of npuviz, since the program may be run by another Python.
"""

import torch

from . import backend, npu

__version__ = torch.__version__.partition("+")[0]
backend.install(npu)


def _autoload() -> None:
    """PyTorch calls this when it is imported, as it does the real one's."""


def npu_swiglu(self: torch.Tensor, dim: int = -1) -> torch.Tensor:
    gate, values = self.float().chunk(2, dim)
    return (torch.nn.functional.silu(gate) * values).to(self.dtype)


def npu_rms_norm(self: torch.Tensor, gamma: torch.Tensor, epsilon: float = 1e-6) -> tuple[torch.Tensor, torch.Tensor]:
    scale = torch.rsqrt(self.float().square().mean(tuple(range(-gamma.dim(), 0)), keepdim=True) + epsilon)
    return (self.float() * scale * gamma.float()).to(self.dtype), scale


def __getattr__(name: str) -> object:
    raise AttributeError(f"npuviz does not model `torch_npu.{name}`")
