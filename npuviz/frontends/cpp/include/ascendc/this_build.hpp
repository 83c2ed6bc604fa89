// What depends on the macros of one build, and so cannot be in the prelude, which is compiled once for all of them.
#pragma once

#ifdef __DAV_CUBE__
constexpr int32_t g_coreType = AscendC::AIC;
#define SPLIT_CORE_CUBE
#else
constexpr int32_t g_coreType = AscendC::AIV;
#define SPLIT_CORE_VEC
#endif

#if defined(NDEBUG) || (defined(ASCENDC_DUMP) && ASCENDC_DUMP == 0)
#define assert(...)
#define ascendc_assert(...)
#else
#define assert(...) NPUVIZ_ASSERT("assert", __VA_ARGS__)
#define ascendc_assert(...) NPUVIZ_ASSERT("ascendc_assert", __VA_ARGS__)
#endif

// A device build drops these two unread, so some do not compile. build.py then turns them off.
#ifdef NPUVIZ_NO_CPU_ASSERT
#define ASSERT(...)
#define ASCENDC_ASSERT(...)
#else
#define ASSERT(...) NPUVIZ_CPU_ASSERT("ASSERT", (__VA_ARGS__))
#define ASCENDC_ASSERT(condition, ...) NPUVIZ_CPU_ASSERT("ASCENDC_ASSERT", condition)
#endif
