// A core's registers, the state that it starts in, and the workspace.
#pragma once

#include "call.hpp"
#include "constants.hpp"
#include "launch.hpp"

#define UB_ADDR uint8_t*
#define __BLOCK_LOCAL__
#define __forceinline__ inline
#define __host_aicore__
#define __in_pipe__(...)
#define __out_pipe__(...)
#define __inout_pipe__(...)
#define likely(condition) (!!(condition))
#define unlikely(condition) (!!(condition))
#define ENABLE_DETERMINISTIC()

// The system's part of the workspace is not the kernel's to use. This leads to no array, so a use is a finding.
inline uint8_t* GetSysWorkSpacePtr() { return reinterpret_cast<uint8_t*>(1ULL << 62); }

namespace AscendC {

inline int64_t GetSystemCycle() { return get_sys_cnt(); }
constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }
// The vendor says only that the number is hexadecimal. Its compiler calls this core c220.
inline void GetArchVersion(uint32_t& coreVersion) { coreVersion = 0x220; }

inline void InitSocState() {
  const npuviz::Calling as("InitSocState");
  set_atomic_none();
  set_l1_3d_size(0);
  set_padding(0);
  set_mask_norm();
  set_vector_mask(-1, -1);
}

// On A2A3 a kernel can reach one bit of the control register. While it is 1, half overflows to infinity, as it does here.
template <int8_t startBit, int8_t endBit>
int64_t GetCtrlSpr() {
  static_assert(startBit == 48 && endBit == 48, "A2A3 offers only bit 48 of the control register");
  return npuviz::overflows_to_infinity;
}
template <int8_t startBit, int8_t endBit>
void SetCtrlSpr(int64_t value) {
  if (GetCtrlSpr<startBit, endBit>() != (value & 1)) npuviz::choose_overflow(value & 1);
}

// The array that a kernel is given is the user's part of the workspace, as it is in an operator project.
inline uint8_t* GetUserWorkspace(uint8_t* workspace) {
  if (workspace == GetSysWorkSpacePtr())
    npuviz_refuse("`GetUserWorkspace` of the system's workspace; give it the kernel's `workspace` argument");
  npuviz::issue("user workspace", uint64_t(workspace));
  return workspace;
}
inline void SetSysWorkspace(uint8_t*) {}
inline void SetSysWorkspaceForce(uint8_t*) {}
using ::GetSysWorkSpacePtr;

}  // namespace AscendC
