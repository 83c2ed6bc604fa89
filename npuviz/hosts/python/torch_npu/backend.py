"""Makes "npu" a device of PyTorch's, through its hooks for a backend that is written in Python."""

import sys
from types import ModuleType
from typing import Any

import torch
from torch.utils import backend_registration

from . import addresses, tensors

_NAME = "npu"
_METHODS = [
    (owner, name)
    for owner in (torch.Tensor, torch.nn.Module, torch.nn.utils.rnn.PackedSequence)
    for name in ("npu", "is_npu")
]
_libraries: list[torch.library.Library] = []
_Generator = torch.Generator


class _AnyGenerator(type):
    """Stands for `torch.Generator`, and gives the CPU's where a script asks for the NPU's."""

    def __call__(cls, device: Any = "cpu") -> torch.Generator:
        return _Generator("cpu" if torch.device(device).type == _NAME else device)

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, _Generator)


def install(module: ModuleType) -> None:
    if not hasattr(backend_registration, "_setup_privateuseone_for_python_backend"):
        raise ImportError(f"npuviz's torch_npu needs a later PyTorch, such as 2.13, and this is {torch.__version__}")
    if torch._C._get_privateuse1_backend_name() == _NAME:  # PyTorch keeps the name and the hooks for good
        torch.utils.generate_methods_for_privateuse1_backend()
        torch._register_device_module(_NAME, module)
    else:
        backend_registration._setup_privateuseone_for_python_backend(_NAME, module)
    torch.Generator = _AnyGenerator("Generator", (), {})
    operators, fallback = torch.library.Library("aten", "IMPL"), torch.library.Library("_", "IMPL")
    fallback.fallback(tensors.run, "PrivateUse1")
    operators.impl("_copy_from", _copy_from, "PrivateUse1")
    _libraries.extend((operators, fallback))


def uninstall() -> None:
    addresses.forget_all()
    while _libraries:
        _libraries.pop()._destroy()
    torch.Generator = _Generator
    for owner, name in [*_METHODS, (torch, _NAME)]:
        if name in vars(owner):
            delattr(owner, name)
    del sys.modules[f"torch.{_NAME}"]


def _copy_from(source: torch.Tensor, target: torch.Tensor, non_blocking: bool = False) -> torch.Tensor:
    """`torch.tensor` copies by this, where a tensor's own dispatch is switched off."""
    tensors.run(torch.ops.aten.copy_.default, target, source)
    return target
