#error "npuviz does not model PyPTO's TileOp layer (TileOpImpl.h), only kernels that call PTO's instructions themselves"
