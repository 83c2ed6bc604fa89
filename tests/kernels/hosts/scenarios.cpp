// One host program with many ways to go right and wrong. Its arguments are words that each switch something on.
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <set>
#include <string>
#include <vector>

#include "acl/acl.h"
#include "aclrtlaunch_endless.h"
#include "aclrtlaunch_gather.h"
#include "securec.h"
#include "shapes.h"

void Scale(Sync mode, uint32_t blocks, void* stream, float* out, float* x);
void ScaleHalves(void* stream, uint16_t* x);

int main(int count, char** words) {
  const std::set<std::string> on(words + 1, words + count);
  aclrtStream stream, other;
  aclrtEvent before, after;
  aclInit(nullptr);
  aclrtCreateStream(&stream), aclrtCreateStream(&other), aclrtCreateEvent(&before), aclrtCreateEvent(&after);
  const size_t bytes = (on.count("short") ? 28 : 32) * sizeof(float);
  std::vector<float> values(64);
  for (int i = 0; i < 32; ++i) values[i] = i;
  float *x, *y;
  aclrtMalloc((void**)&x, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMalloc((void**)&y, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
  if (on.count("cleared")) aclrtMemset(x, bytes, 0, bytes);
  if (!on.count("unfilled")) aclrtMemcpy(x, bytes, values.data(), bytes, ACL_MEMCPY_HOST_TO_DEVICE);
  if (on.count("secure") && memcpy_s(values.data(), 4, "too long", 8) != EOK) std::printf("refused\n");
  if (on.count("freed")) aclrtFree(x);

  const Sync mode = on.count("race") ? Sync::RACES : on.count("hang") ? Sync::HANGS : Sync::RIGHT;
  aclrtRecordEvent(before, stream);
  for (int again = 0; again < (on.count("thrice") ? 3 : 1); ++again)
    Scale(mode, on.count("far") ? 3 : 2, stream, y, on.count("host-pointer") ? values.data() : x);
  aclrtRecordEvent(after, stream);
  if (on.count("event")) aclrtStreamWaitEvent(other, after);
  if (on.count("two-streams")) Scale(mode, 2, other, x, y);

  if (on.count("by-name")) {
    Places places{x + 4};
    std::printf("from the host\n");
    ACLRT_LAUNCH_KERNEL(gather)(1, stream, y, &places, 100, 2);
  }
  if (on.count("halves")) {
    aclFloat16 halves[16] = {aclFloatToFloat16(1.5)};
    aclrtMemcpyAsync(x, bytes, halves, 32, ACL_MEMCPY_HOST_TO_DEVICE, stream);
    ScaleHalves(stream, (uint16_t*)x);
    aclrtMemcpyAsync(halves, 32, x, 32, ACL_MEMCPY_DEVICE_TO_HOST, stream);
    std::printf("half %g\n", aclFloat16ToFloat(halves[0]));
  }
  if (on.count("unmodelled")) ACLRT_LAUNCH_KERNEL(unmodelled)(1, stream, x);
  if (on.count("absent")) ACLRT_LAUNCH_KERNEL(absent)(1, stream, x);
  if (on.count("orphan") && !fork()) {
    setsid();
    FILE* file = std::fopen("orphan.pid", "w");
    std::fprintf(file, "%d", getpid());
    std::fclose(file);
    while (true) pause();
  }
  while (on.count("orphan") && access("orphan.pid", F_OK)) usleep(1000);
  if (on.count("ready")) std::fclose(std::fopen("ready", "w"));
  if (on.count("endless")) aclrtlaunch_endless(1, stream, x);
  while (on.count("sleep")) pause();
  if (on.count("crash")) return *(volatile float*)x;

  if (!on.count("no-sync")) std::printf("status %d\n", aclrtSynchronizeStream(stream));
  if (float ms; on.count("time") && !aclrtEventElapsedTime(&ms, before, after)) std::printf("%.9f ms\n", ms);
  const size_t copied = on.count("long-copy") ? 2 * bytes : bytes;
  aclrtMemcpy(values.data(), copied, y, copied, ACL_MEMCPY_DEVICE_TO_HOST);
  std::printf("%s: %g %g %g\n", aclrtGetSocName(), values[0], values[1], values[27]);
  aclrtFree(y);
  if (on.count("free-twice")) aclrtFree(y);
  if (on.count("free-host")) aclrtFree(&values[0]), aclrtFree(&values[1]);
  return on.count("fail") ? 7 : 0;
}
