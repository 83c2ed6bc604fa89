#pragma once

#include "../../../acl/acl.h"

namespace pto {

// It only warms the L2 cache, which we do not model.
template <bool UseSdma = true, int AivCores = -1>
void PTO_PREFETCH(void*, uint64_t, aclrtStream) {}

}  // namespace pto
