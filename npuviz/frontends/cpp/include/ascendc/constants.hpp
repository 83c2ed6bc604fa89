// The sizes of A2A3's memories that kernels use by the vendor's names.
#pragma once

#include <cstddef>
#include <cstdint>

#include "vector/constants.hpp"

namespace AscendC {

constexpr uint8_t DEFAULT_DATA_COPY_NBURST = 1, DEFAULT_DATA_COPY_STRIDE = 0;

constexpr int32_t BLOCK_CUBE = 16, CUBE_MAX_SIZE = 256, BYTE_PER_FRACTAL = 512;

constexpr uint32_t TOTAL_UB_SIZE = PTO_UBUF_SIZE_BYTES;
constexpr uint32_t TMP_UB_SIZE = 8 * 1024, TMP_UB_OFFSET = TOTAL_UB_SIZE - TMP_UB_SIZE;
constexpr int32_t TOTAL_VEC_LOCAL_SIZE = TMP_UB_OFFSET;
constexpr uint32_t TOTAL_L1_SIZE = PTO_CBUF_SIZE_BYTES - 128;
constexpr uint32_t TOTAL_L0A_SIZE = PTO_L0A_SIZE_BYTES, TOTAL_L0B_SIZE = PTO_L0B_SIZE_BYTES;
constexpr uint32_t TOTAL_L0C_SIZE = PTO_L0C_SIZE_BYTES;
constexpr uint32_t CACHE_LINE_SIZE = 64;
constexpr size_t RESERVED_WORKSPACE = 16 << 20;

}  // namespace AscendC
