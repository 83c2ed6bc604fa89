"""Apache TVM's VTA accelerator: write, read and run its instruction streams. docs/vta.md has the guide."""

from npuviz.vta.driver import Device
from npuviz.vta.frontend.host import Buffer
from npuviz.vta.isa.fields import Alu, Finish, Gemm, Load, Store
from npuviz.vta.streams import assemble, assemble_uops, decode, disassemble, launch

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
