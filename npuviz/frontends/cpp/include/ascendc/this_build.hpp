// What depends on the macros of one build, and so cannot be in the prelude, which is compiled once for all of them.
#pragma once

#ifdef __DAV_CUBE__
constexpr int32_t g_coreType = AscendC::AIC;
#define SPLIT_CORE_CUBE
#else
constexpr int32_t g_coreType = AscendC::AIV;
#define SPLIT_CORE_VEC
#endif
