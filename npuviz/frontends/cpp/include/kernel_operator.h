// npuviz's own implementation of Ascend C for A2A3: the vendor's names and signatures, over the intrinsics of cce.hpp.
#pragma once

#include "ascendc/assertions.hpp"
#include "ascendc/launch.hpp"

#if __NPU_ARCH__ != 2201

// Other chips lay out their buffers and compute in other ways. They have only what PTO kernels use.
namespace AscendC {
template <pipe_t pipe>
void PipeBarrier() {
  pipe_barrier(pipe);
}
}  // namespace AscendC

#else

#include "ascendc/cube_tiling.hpp"
#include "ascendc/debugging.hpp"
#include "ascendc/internals.hpp"
#include "ascendc/limits.hpp"
#include "ascendc/scalar.hpp"
#include "ascendc/system.hpp"
#include "ascendc/tensor_list.hpp"
#include "ascendc/tiling.hpp"
#include "ascendc/traits.hpp"

#include "ascendc/pipe.hpp"

#include "ascendc/atomics.hpp"
#include "ascendc/data_copy.hpp"
#include "ascendc/data_copy_pad.hpp"

#include "ascendc/caches.hpp"
#include "ascendc/cross_core.hpp"
#include "ascendc/fill_global.hpp"
#include "ascendc/fixpipe.hpp"
#include "ascendc/group_barrier.hpp"
#include "ascendc/load_data.hpp"
#include "ascendc/mmad.hpp"

#include "ascendc/vector.hpp"

#include "ascendc/high_level.hpp"

#endif
