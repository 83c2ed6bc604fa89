// The instructions of npuviz/isa/control that are PTO's rather than the compiler's.
#pragma once

#include "declare.hpp"

// These give the linker a kernel's type of core, which `launch` infers or is told.
#define PTO_SYNCALL_AIV_KERNEL_META(...) static_assert(true)
#define PTO_SYNCALL_AIC_KERNEL_META(...) static_assert(true)
#define PTO_SYNCALL_MIX_AIC_KERNEL_META(Kernel, Cubes, Vectors) \
  static_assert(Vectors != 1, "npuviz does not model blocks of one cube core and one vector core")

namespace pto {

// Empty, so that what a kernel wants from them is refused by its own name.
namespace comm {
namespace ccu {}
namespace sdma {}
namespace urma {}
}  // namespace comm

inline void SetContinuousMask(unsigned lanes) { npuviz::mask_first_lanes(lanes); }
inline void SetVectorCount(uint64_t count) { set_vector_mask(0, count); }
template <typename T>
void SetFullVecMaskByDType() {
  set_vector_mask(-1, -1);
}
template <typename T>
void SetContMaskByDType(unsigned lanes) {
  SetContinuousMask(lanes);
}

enum class PrintFormat : uint8_t { Width8_Precision4, Width8_Precision2, Width10_Precision6 };

template <PrintFormat Format = PrintFormat::Width8_Precision4, typename S, typename... Scratch>
void TPRINT(S& src, Scratch&...) {
  npuviz::issue("TPRINT", src, npuviz::Keyword{"format", Format});
}

enum class SyncAllMode : uint8_t { Hard, Soft };
enum class SyncCoreType : uint8_t { AIVOnly, AICOnly, Mix };
constexpr uint16_t SYNC_AIC_FLAG = 11, SYNC_AIV_FLAG = 12, SYNC_AIC_AIV_FLAG = 13, SYNC_AIV_ONLY_ALL = 14;
constexpr uint16_t SYNC_FLAG_ID_MAX = 16;
constexpr int32_t SYNCALL_SOFT_WORKSPACE_INT32 = 16;

template <SyncCoreType Cores = SyncCoreType::AIVOnly>
void SYNCALL() {
  npuviz_manual_work();
  if constexpr (Cores == SyncCoreType::Mix) npuviz_cross_core_work();
  if (!npuviz_is_auto()) npuviz::issue("SYNCALL", Cores, npuviz::Keyword{"subblock", npuviz_subblock_quietly()});
}

template <SyncAllMode Mode, SyncCoreType Cores = SyncCoreType::AIVOnly, typename Workspace>
void SYNCALL(Workspace& workspace, int32_t used_cores = 0) {
  npuviz_manual_work();
  if constexpr (Mode == SyncAllMode::Hard) {
    SYNCALL<Cores>();
  } else {
    if constexpr (Cores == SyncCoreType::Mix) npuviz_cross_core_work();
    const long all = get_block_num() * (Cores == SyncCoreType::Mix ? 3 : 1);
    if (!npuviz_is_auto()) npuviz::issue("SYNCALL", Cores, workspace, used_cores ? used_cores : all);
  }
}

}  // namespace pto
