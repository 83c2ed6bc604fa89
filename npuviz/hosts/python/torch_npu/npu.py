"""`torch.npu`. Every device number stands for the one modelled device."""

import sys
from contextlib import AbstractContextManager, nullcontext
from types import SimpleNamespace

import torch

from . import acl, addresses
from .streams import Event as Event
from .streams import Stream as Stream
from .streams import current_stream as current_stream
from .streams import default_stream as default_stream
from .streams import set_stream as set_stream
from .streams import stream as stream

_CLOCKS = {"time", "time_ns", "perf_counter", "perf_counter_ns", "monotonic", "default_timer"}

# These choose how the vendor's own operators run. Here those are PyTorch's, on the CPU.
config = SimpleNamespace(allow_internal_format=False)
matmul = SimpleNamespace(allow_hf32=False)
conv = SimpleNamespace(allow_hf32=False)


def set_compile_mode(jit_compile: bool = False) -> None:
    pass


def is_available() -> bool:
    return True


is_initialized = is_bf16_supported = is_available


def _is_in_bad_fork() -> bool:
    return False


def init() -> None:
    pass


def device_count() -> int:
    return 1


def current_device() -> int:
    return 0


def set_device(device: object) -> None:
    pass


def device(device: object) -> AbstractContextManager[None]:
    return nullcontext()


def get_device_name(device: object = None) -> str:
    return str(acl.library.aclrtGetSocName().decode())


def get_device_properties(device: object = None) -> SimpleNamespace:
    return SimpleNamespace(
        name=get_device_name(),
        total_memory=acl.figure("GM bytes"),
        cube_core_num=acl.figure("cube cores"),
        vector_core_num=acl.figure("vector cores"),
        L2_cache_size=acl.figure("L2 bytes"),
    )


def synchronize(device: object = None) -> None:
    if _CLOCKS & set(sys._getframe(1).f_code.co_names):
        acl.library.npuvizNoteTiming()
    acl.check(acl.library.aclrtSynchronizeDevice())


def empty_cache() -> None:
    addresses.release_unused(acl.figure("launches") + 1)


def mem_get_info(device: object = None) -> tuple[int, int]:
    return acl.figure("free bytes"), acl.figure("GM bytes")


def manual_seed(seed: int) -> None:
    """Random tensors come from the CPU's generator, so their values are not a real NPU's."""
    torch.default_generator.manual_seed(seed)


manual_seed_all = manual_seed


def get_rng_state(device: object = None) -> torch.Tensor:
    return torch.get_rng_state()


def set_rng_state(new_state: torch.Tensor, device: object = None) -> None:
    torch.set_rng_state(new_state)


def get_amp_supported_dtype() -> list[torch.dtype]:
    return [torch.float16, torch.bfloat16]


def __getattr__(name: str) -> object:
    raise AttributeError(f"npuviz does not model `torch.npu.{name}`")
