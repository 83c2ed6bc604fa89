"""Apache TVM's VTA accelerator: write, read and run its instruction streams. docs/vta.md has the guide."""

from npuviz.frontends.vta.host import Buffer
from npuviz.isa.vta.fields import Alu, Finish, Gemm, Load, Store
from npuviz.vta._device import Device
from npuviz.vta._streams import assemble, assemble_uops, decode, disassemble, launch

__all__ = [
    "Alu",
    "Buffer",
    "Device",
    "Finish",
    "Gemm",
    "Load",
    "Store",
    "assemble",
    "assemble_uops",
    "decode",
    "disassemble",
    "launch",
]
