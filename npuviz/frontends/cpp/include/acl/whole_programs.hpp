// Lets a program's `main` compile, so that we can see which instances of a template kernel it launches. It never runs.
#pragma once

#include "acl.h"

using aclrtContext = void*;

aclError aclInit(const char*);
aclError aclFinalize();
aclError aclrtSetDevice(int32_t);
aclError aclrtResetDevice(int32_t);
aclError aclrtSynchronizeDevice();
aclError aclrtCreateContext(aclrtContext*, int32_t);
aclError aclrtDestroyContext(aclrtContext);
aclError aclrtCreateStream(aclrtStream*);
aclError aclrtDestroyStream(aclrtStream);
aclError aclrtMallocHost(void**, size_t);
aclError aclrtFreeHost(void*);
const char* aclGetRecentErrMsg();
float aclFloat16ToFloat(aclFloat16);
aclFloat16 aclFloatToFloat16(float);
