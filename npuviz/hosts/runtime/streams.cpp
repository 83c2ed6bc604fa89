// ACL's streams and events. All work is done at once; ../streams.py notes what a real device would have ordered.
#include <atomic>

#include "connection.hpp"

namespace npuviz {
namespace {

aclError new_handle(void** handle) {
  static std::atomic<uint64_t> count;
  if (!handle) return failed(ACL_ERROR_INVALID_PARAM, "the place for a new stream or event is a null pointer");
  *handle = reinterpret_cast<void*>(++count << 4);
  return ACL_SUCCESS;
}

aclError tell(const char* name, const Words& handles) { return status_of(ask(name, handles)); }

}  // namespace
}  // namespace npuviz

aclError aclrtCreateStream(aclrtStream* stream) { return npuviz::new_handle(stream); }
aclError aclrtCreateStreamWithConfig(aclrtStream* stream, uint32_t, uint32_t) { return npuviz::new_handle(stream); }
aclError aclrtDestroyStream(aclrtStream stream) { return npuviz::tell("destroy stream", {npuviz::word(stream)}); }
aclError aclrtDestroyStreamForce(aclrtStream stream) { return aclrtDestroyStream(stream); }

aclError aclrtSynchronizeStream(aclrtStream stream) { return npuviz::tell("await stream", {npuviz::word(stream)}); }
aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t) { return aclrtSynchronizeStream(stream); }
aclError aclrtSynchronizeDevice() { return npuviz::tell("await device", {}); }
aclError aclrtSynchronizeDeviceWithTimeout(int32_t) { return aclrtSynchronizeDevice(); }

aclError aclrtCreateEvent(aclrtEvent* event) { return npuviz::new_handle(event); }
aclError aclrtCreateEventWithFlag(aclrtEvent* event, uint32_t) { return npuviz::new_handle(event); }
aclError aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t) { return npuviz::new_handle(event); }
aclError aclrtDestroyEvent(aclrtEvent event) { return npuviz::tell("clear event", {npuviz::word(event)}); }
aclError aclrtResetEvent(aclrtEvent event, aclrtStream) { return aclrtDestroyEvent(event); }

aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream) {
  return npuviz::tell("record event", {npuviz::word(event), npuviz::word(stream)});
}
aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event) {
  return npuviz::tell("follow event", {npuviz::word(event), npuviz::word(stream)});
}
aclError aclrtSynchronizeEvent(aclrtEvent event) { return npuviz::tell("await event", {npuviz::word(event)}); }
aclError aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus* status) {
  *status = ACL_EVENT_RECORDED_STATUS_COMPLETE;
  return aclrtSynchronizeEvent(event);
}

aclError aclrtEventElapsedTime(float* ms, aclrtEvent startEvent, aclrtEvent endEvent) {
  const npuviz::Reply reply = npuviz::ask("elapsed", {npuviz::word(startEvent), npuviz::word(endEvent)});
  *ms = static_cast<int64_t>(reply.value) / 1e6;
  return npuviz::status_of(reply);
}
