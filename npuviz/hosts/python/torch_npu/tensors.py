"""A tensor on "npu" wraps one on the CPU, where PyTorch's own operators then run."""

from typing import Any

import torch
from torch.utils._python_dispatch import return_and_correct_aliasing
from torch.utils._pytree import tree_leaves, tree_map

from . import addresses, streams

aten = torch.ops.aten
_CPU = torch.device("cpu")
_UNWRITTEN = 0xFF  # NaN in every float type. Zeros would hide an output that a kernel never writes.
_LEAVE_UNWRITTEN = (aten.empty, aten.empty_strided, aten.empty_like, aten.new_empty, aten.new_empty_strided)
_MIX_DEVICES = (aten.copy_, aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_)


class NpuTensor(torch.Tensor):
    on_cpu: torch.Tensor
    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def __new__(cls, on_cpu: torch.Tensor, device: torch.device) -> "NpuTensor":
        layout = on_cpu.shape, on_cpu.stride(), on_cpu.storage_offset()
        tensor: NpuTensor = torch.Tensor._make_wrapper_subclass(cls, *layout, dtype=on_cpu.dtype, device=device)
        tensor.on_cpu = on_cpu
        return tensor

    @classmethod
    def __torch_dispatch__(cls, operator: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return run(operator, *args, **(kwargs or {}))

    def data_ptr(self) -> int:
        start = addresses.address_of(self.on_cpu.untyped_storage())
        return start and start + int(self.on_cpu.storage_offset()) * self.element_size()

    def tolist(self) -> Any:
        return self.cpu().tolist()

    def numpy(self, *, force: bool = False) -> Any:
        if not force:
            raise TypeError(f"can't convert {self.device} device type tensor to numpy. Use Tensor.cpu() first")
        return self.cpu().numpy(force=True)

    def __repr__(self, *, tensor_contents: object = None) -> str:
        return f"{repr(self.detach().cpu()).removesuffix(')')}, device='{self.device}')"

    def __format__(self, spec: str) -> str:
        return format(self.item(), spec) if not self.dim() else object.__format__(self, spec)

    def untyped_storage(self) -> torch.UntypedStorage:
        raise NotImplementedError("npuviz does not model the storage of a tensor on the NPU; use the tensor itself")

    def __deepcopy__(self, memo: Any) -> torch.Tensor:
        copied = self.detach().clone().requires_grad_(self.requires_grad)
        return torch.nn.Parameter(copied, self.requires_grad) if isinstance(self, torch.nn.Parameter) else copied

    def __reduce_ex__(self, protocol: Any) -> Any:
        return torch.Tensor.to, (self.detach().cpu(), self.device)


def run(operator: Any, *args: Any, **kwargs: Any) -> Any:
    """Run one of PyTorch's operators on the CPU, and put its results where a device would."""
    tensors = [item for item in tree_leaves((args, kwargs)) if isinstance(item, torch.Tensor)]
    own = [tensor for tensor in tensors if isinstance(tensor, NpuTensor)]
    if own and operator.overloadpacket not in _MIX_DEVICES and any(t.is_cpu and t.dim() for t in tensors):
        raise RuntimeError(f"Expected all tensors to be on the same device, but found {own[0].device} and cpu")
    device = kwargs.get("device") or own[0].device
    if "device" in kwargs:
        kwargs["device"] = _CPU
    result = operator(*tree_map(_unwrapped, args), **tree_map(_unwrapped, kwargs))
    if operator.overloadpacket in _LEAVE_UNWRITTEN:
        result.untyped_storage().fill_(_UNWRITTEN)
    leaves_device = device.type == "cpu" or operator is aten._local_scalar_dense.default
    if leaves_device or (operator.overloadpacket is aten.copy_ and args[0].is_cpu):
        streams.current_stream().synchronize()
        return result
    return _on_device(operator, args, kwargs, result, torch.device(device.type, device.index or 0))


def _unwrapped(item: Any) -> Any:
    return item.on_cpu if isinstance(item, NpuTensor) else item


def _on_device(operator: Any, args: Any, kwargs: Any, result: Any, device: torch.device) -> Any:
    given = {id(item.on_cpu): item for item in tree_leaves((args, kwargs)) if isinstance(item, NpuTensor)}

    def wrapped(item: Any) -> Any:
        if not isinstance(item, torch.Tensor):
            return item
        if operator._schema.is_mutable and id(item) in given:
            return _reshaped(given[id(item)])
        return NpuTensor(item, device)

    outputs = tree_map(wrapped, result)
    return return_and_correct_aliasing(operator, args, kwargs, outputs) if operator.is_view else outputs


def _reshaped(tensor: NpuTensor) -> NpuTensor:
    """Follow an operator that has changed a shape in place, such as `squeeze_` or one with `out=`."""
    inner = tensor.on_cpu
    layout = inner.shape, inner.stride(), inner.storage_offset()
    if layout != (tensor.shape, tensor.stride(), tensor.storage_offset()):
        with torch.utils._mode_utils.no_dispatch(), torch._C._IncludeDispatchKeyGuard(torch._C.DispatchKey.Meta):
            storage = torch.Tensor.untyped_storage(NpuTensor(inner, tensor.device))
            aten.set_.source_Storage_storage_offset(tensor, storage, layout[2], *layout[:2])
    return tensor
