// The types that host wrappers name in their signatures.
#pragma once

#include <cstdint>

using aclrtStream = void*;
using aclError = int;
using aclFloat16 = uint16_t;
constexpr aclError ACL_SUCCESS = 0;

// A launch is complete when it returns.
inline aclError aclrtSynchronizeStream(aclrtStream) { return ACL_SUCCESS; }
