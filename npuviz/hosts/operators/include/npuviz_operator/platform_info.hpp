// The chip's figures by the older route, of which PlatformAscendC is the newer form.
#pragma once

#include <string>

#include "tiling/platform/platform_ascendc.h"

namespace fe {

enum class LocalMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, RESERVED };

class PlatFormInfos {
 public:
  uint32_t GetCoreNum() const { return npuvizFigure("vector cores"); }
  uint32_t GetCoreNumByType(const std::string& core_type) const {
    return npuvizFigure(core_type == "VectorCore" ? "vector cores" : "cube cores");
  }
  // The whole memory, with nothing kept back.
  void GetLocalMemSize(const LocalMemType& mem_type, uint64_t& size) const {
    static constexpr const char* figures[] = {"L0A bytes", "L0B bytes", "L0C bytes", "L1 bytes",
                                              "L2 bytes",  "UB bytes",  "GM bytes"};
    size = mem_type < LocalMemType::RESERVED ? npuvizFigure(figures[int(mem_type)]) : 0;
  }
};

}  // namespace fe
