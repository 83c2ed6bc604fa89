// What a tiling function can ask about the chip. The rules are those of the vendor's platform_ascendc.cpp.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>

#include "../../acl/acl.h"
#include "../../npuviz/host_api.h"
#include "../../platform/soc_spec.h"

namespace fe {
class PlatFormInfos;
}

namespace platform_ascendc {

enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT, RESERVED };

enum class SocVersion {
  ASCEND910, ASCEND910B, ASCEND310P, ASCEND310B, ASCEND950, ASCEND910_55, ASCEND910_95 = ASCEND950,
  AS31XM1 = ASCEND910_55 + 1, ASCEND031, ASCEND035, ASCEND310, ASCEND610, ASCEND610Lite, ASCEND910_93, BS9SX1A, BS9SX2A,
  HI3796CV300CS, HI3796CV300ES, MC61AM21A, MC62, SD3403, KIRINX90, KIRIN9030, MC32DM11A, ASCEND350,
  RESERVED_VERSION = 99999
};

enum class ReservedSize { RESERVED_SIZE_8K, RESERVED_SIZE_16K, RESERVED_SIZE_32K };

class PlatformAscendC {
 public:
  explicit PlatformAscendC(fe::PlatFormInfos*) {}

  // Where cube and vector cores are separate, as on all our chips, this counts the vector cores.
  uint32_t GetCoreNum() const { return GetCoreNumAiv(); }
  uint32_t GetCoreNumAic() const { return npuvizFigure("cube cores"); }
  uint32_t GetCoreNumAiv() const { return npuvizFigure("vector cores"); }
  uint32_t GetCoreNumVector() const { return 0; }  // only the 310P has cores of this kind

  // A3 goes by A2's name here too.
  SocVersion GetSocVersion() const { return is_a2a3() ? SocVersion::ASCEND910B : SocVersion::ASCEND950; }
  NpuArch GetCurNpuArch() const { return is_a2a3() ? NpuArch::DAV_2201 : NpuArch::DAV_3510; }
  uint32_t GetVecRegLen() const { return is_a2a3() ? 0 : 256; }

  uint32_t CalcTschNumBlocks(uint32_t sliceNum, uint32_t aicCoreNum, uint32_t aivCoreNum) const {
    if (aicCoreNum == 0 || aicCoreNum > aivCoreNum) return sliceNum;
    const uint32_t vectors_per_cube = aivCoreNum / aicCoreNum;
    const uint32_t blocks = (sliceNum + vectors_per_cube - 1) / vectors_per_cube;
    return vectors_per_cube == 2 && blocks > aicCoreNum ? 0 : blocks;
  }
  uint32_t CalcTschBlockDim(uint32_t sliceNum, uint32_t aicCoreNum, uint32_t aivCoreNum) const {
    return CalcTschNumBlocks(sliceNum, aicCoreNum, aivCoreNum);
  }

  uint32_t GetLibApiWorkSpaceSize() const { return 16 << 20; }
  uint32_t GetResCubeGroupWorkSpaceSize() const { return is_a2a3() ? 1 << 20 : -1; }
  uint32_t GetResGroupBarrierWorkSpaceSize() const { return is_a2a3() ? 1 << 20 : -1; }

  void GetCoreMemSize(const CoreMemType& memType, uint64_t& size) const {
    static constexpr const char* figures[] = {"L0A bytes", "L0B bytes", "L0C bytes",     "L1 bytes",  "L2 bytes",
                                              "UB bytes",  "GM bytes",  "Scaling bytes", "Bias bytes"};
    size = memType < CoreMemType::RESERVED ? npuvizFigure(figures[int(memType)]) : 0;
    // These are kept for the messages between a block's cube core and its vector cores.
    if (is_a2a3() && (memType == CoreMemType::UB || memType == CoreMemType::L1)) size -= 256;
    if (memType == CoreMemType::UB) size -= reserved_bytes_;
  }
  void ReserveLocalMemory(ReservedSize size) { reserved_bytes_ = 8192 << int(size); }

  __attribute__((unavailable("npuviz does not model it"))) void GetCoreMemBw(const CoreMemType&, uint64_t&) const;

 private:
  static bool is_a2a3() {
    static const bool answer = npuvizFigure("architecture") == uint32_t(NpuArch::DAV_2201);
    return answer;
  }

  uint32_t reserved_bytes_ = 0;
};

class PlatformAscendCManager {
 public:
  static PlatformAscendC* GetInstance(const char* customSocVersion = nullptr) {
    static PlatformAscendC platform(nullptr);
    if (customSocVersion && strcasecmp(customSocVersion, aclrtGetSocName()) != 0) {
      const std::string asked = customSocVersion, modelled = aclrtGetSocName();
      npuvizNote(("`PlatformAscendCManager` is asked for " + asked + ", and gives the figures of the modelled chip, " +
                  modelled).c_str());
    }
    return &platform;
  }
};

}  // namespace platform_ascendc
