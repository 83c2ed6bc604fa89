// The calls below ACL that hosts of mixed kernels make.
#pragma once

#include <stdint.h>

typedef int32_t rtError_t;
typedef void* rtStream_t;
#define RT_ERROR_NONE 0

#ifdef __cplusplus
extern "C" {
#endif

rtError_t rtGetAiCoreCount(uint32_t* aiCoreCnt);
rtError_t rtGetC2cCtrlAddr(uint64_t* addr, uint32_t* len);

#ifdef __cplusplus
}
#endif
