// npuviz's own ACL for host programs: the vendor's names and signatures, over a connection to the modelled device.
#pragma once

#include "acl_rt.h"

#ifdef __cplusplus
extern "C" {
#endif

aclError aclInit(const char* configPath);
aclError aclFinalize(void);
const char* aclGetRecentErrMsg(void);

#ifdef __cplusplus
}
#endif
