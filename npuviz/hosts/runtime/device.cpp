// ACL's set-up, and what it tells of the chip. There is one device.
#include <cstring>

#include "connection.hpp"
#include "runtime/rt.h"

namespace npuviz {
namespace {

aclError check_device(int64_t number) {
  if (number < 0) return failed(ACL_ERROR_RT_INVALID_DEVICEID, "a device's number cannot be negative");
  if (number > 0) npuvizNote("there is one device, and every device number stands for it");
  return ACL_SUCCESS;
}

aclError give_figure(const char* name, int64_t* value) {
  const Reply reply = ask("figure", {}, name);
  *value = reply.value;
  return status_of(reply);
}

int the_context;

}  // namespace
}  // namespace npuviz

uint64_t npuvizFigure(const char* name) { return npuviz::ask("figure", {}, name).value; }
void npuvizNote(const char* text) { npuviz::ask("note", {}, text); }

void npuvizNoteTiming() { npuviz::ask("timing"); }

aclError aclInit(const char*) { return npuviz::status_of(npuviz::ask("chip")); }
aclError aclFinalize() { return ACL_SUCCESS; }

const char* aclrtGetSocName() {
  thread_local std::string name;
  name = npuviz::ask("chip").text;
  return name.c_str();
}

aclError aclrtSetDevice(int32_t deviceId) { return npuviz::check_device(deviceId); }
aclError aclrtResetDevice(int32_t deviceId) {
  aclrtSynchronizeDevice();
  return npuviz::check_device(deviceId);
}
aclError aclrtResetDeviceForce(int32_t deviceId) { return aclrtResetDevice(deviceId); }

aclError aclrtGetDevice(int32_t* deviceId) {
  *deviceId = 0;
  return ACL_SUCCESS;
}
aclError aclrtGetDeviceCount(uint32_t* count) {
  *count = 1;
  return ACL_SUCCESS;
}
aclError aclrtGetRunMode(aclrtRunMode* runMode) {
  *runMode = ACL_HOST;
  return ACL_SUCCESS;
}

aclError aclrtGetDeviceInfo(uint32_t, aclrtDevAttr attr, int64_t* value) {
  if (attr == ACL_DEV_ATTR_VECTOR_CORE_NUM) return npuviz::give_figure("vector cores", value);
  const bool is_cube = attr == ACL_DEV_ATTR_AICORE_CORE_NUM || attr == ACL_DEV_ATTR_CUBE_CORE_NUM;
  return npuviz::give_figure(is_cube ? "cube cores" : ("device attribute " + std::to_string(attr)).c_str(), value);
}
aclError aclGetDeviceCapability(uint32_t, aclDeviceInfo deviceInfo, int64_t* value) {
  if (deviceInfo == ACL_DEVICE_INFO_L2_SIZE) return npuviz::give_figure("L2 bytes", value);
  return npuviz::give_figure(deviceInfo == ACL_DEVICE_INFO_AI_CORE_NUM ? "cube cores" : "vector cores", value);
}

aclError aclrtCreateContext(aclrtContext* context, int32_t deviceId) {
  *context = &npuviz::the_context;
  return npuviz::check_device(deviceId);
}
aclError aclrtGetCurrentContext(aclrtContext* context) { return aclrtCreateContext(context, 0); }
aclError aclrtSetCurrentContext(aclrtContext) { return ACL_SUCCESS; }
aclError aclrtDestroyContext(aclrtContext) { return ACL_SUCCESS; }

rtError_t rtGetAiCoreCount(uint32_t* aiCoreCnt) {
  *aiCoreCnt = npuvizFigure("cube cores");
  return RT_ERROR_NONE;
}

// Cross-core flags need no memory in this model, so the address is only ever passed on.
rtError_t rtGetC2cCtrlAddr(uint64_t* addr, uint32_t* len) {
  *addr = 64;
  *len = 0;
  return RT_ERROR_NONE;
}

float aclFloat16ToFloat(aclFloat16 value) { return __builtin_bit_cast(_Float16, value); }
aclFloat16 aclFloatToFloat16(float value) { return __builtin_bit_cast(aclFloat16, _Float16(value)); }

size_t aclDataTypeSize(aclDataType dataType) {
  switch (dataType) {
    case ACL_INT8: case ACL_UINT8: case ACL_BOOL: return 1;
    case ACL_FLOAT16: case ACL_BF16: case ACL_INT16: case ACL_UINT16: return 2;
    case ACL_FLOAT: case ACL_INT32: case ACL_UINT32: return 4;
    case ACL_DOUBLE: case ACL_INT64: case ACL_UINT64: case ACL_COMPLEX64: return 8;
    case ACL_COMPLEX128: return 16;
    default: return 0;
  }
}
