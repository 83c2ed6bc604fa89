"""What a host can ask about the chip."""

from npuviz.api.address_space import MAX_BYTES
from npuviz.api.device_state import DeviceState
from npuviz.targets import Target


def soc_name(target: Target) -> str:
    """Name the chip as the vendor's runtime does. A family goes by its first product with as many cores."""
    cubes = target.kinds["cube"].count
    products = (name for name, product in target.products.items() if product.cube_cores == cubes)
    chip = target.chip.removeprefix("changed ")
    return f"Ascend{chip if chip in target.products else next(products, next(iter(target.products), chip))}"


def figures(device: DeviceState) -> dict[str, int]:
    return chip_figures(device.target) | {
        "launches": len(device.launches),
        "free bytes": MAX_BYTES - device.memory.used_bytes,
    }


def chip_figures(target: Target) -> dict[str, int]:
    macros = dict(macro.partition("=")[::2] for macro in target.macros)
    return {
        "architecture": int(macros["__NPU_ARCH__"]),
        **{f"{name} cores": kind.count for name, kind in target.kinds.items()},
        **{f"{name} bytes": memory.size_bytes for name, memory in target.memories.items()},
        "L2 bytes": int(target.costs.cache_mib * 2**20),
        "GM bytes": MAX_BYTES,
    }
