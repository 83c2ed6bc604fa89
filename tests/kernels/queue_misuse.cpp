// out = x + x in four tiles. `fault` chooses one misuse; with 0 the kernel is what the help for each of them asks for.
// A comment names the faults whose findings must cite its line.
#include "kernel_operator.h"
using namespace AscendC;

constexpr uint32_t TILE = 64, BYTES = TILE * sizeof(float);
enum Fault {
  NONE, MISSING_FREE, FREED_TWICE, MISSING_ENQUE, USED_AFTER_FREE, TOO_SHALLOW, TOO_FEW_BUFFERS, NO_INIT_BUFFER, NO_ROOM,
  WRITES_PAST, READS_PAST, EVENTS_USED_UP, NEVER_FREED, ENQUEUED_TWICE, USED_WHILE_QUEUED, NO_TENSOR, WRONG_QUEUE,
  NO_INIT_POOL, POOL_TOO_SMALL, TOO_MANY_BUFFERS, UNSET_OPERAND, FREED_WHILE_QUEUED, OVERWRITTEN, NO_INIT_TBUF
};

extern "C" __global__ __aicore__ void doubled(GM_ADDR x, GM_ADDR out, int32_t fault) {
  GlobalTensor<float> xGm, outGm;
  xGm.SetGlobalBuffer((__gm__ float*)x);
  outGm.SetGlobalBuffer((__gm__ float*)out);
  TPipe pipe;
  TQue<TPosition::VECOUT, 1> outQue;
  TQue<TPosition::VECIN, 1> inQue;
  TBuf<TPosition::VECCALC> scratch, rest, many;
  TBufPool<TPosition::VECCALC> pool;
  pipe.InitBuffer(outQue, 2, fault == WRITES_PAST ? TILE : BYTES);
  if (fault != NO_INIT_BUFFER) pipe.InitBuffer(inQue, fault == TOO_FEW_BUFFERS ? 1 : 2, BYTES);
  if (fault != NO_INIT_POOL) pipe.InitBufPool(pool, fault == POOL_TOO_SMALL ? BYTES / 2 : BYTES);
  if (fault != NO_INIT_TBUF) pool.InitBuffer(scratch, BYTES);  // NO_INIT_POOL POOL_TOO_SMALL
  pipe.InitBuffer(rest, fault == NO_ROOM ? 192 * 1024 : 32);   // NO_ROOM
  for (int i = 0; i < (fault == TOO_MANY_BUFFERS ? 64 : 8); ++i) pipe.InitBuffer(many, 32);  // TOO_MANY_BUFFERS
  for (int i = 0; i < 9; ++i) {
    const TEventID id = pipe.AllocEventID<HardEvent::MTE2_V>();  // EVENTS_USED_UP
    if (fault != EVENTS_USED_UP) pipe.ReleaseEventID<HardEvent::MTE2_V>(id);
  }

  for (uint32_t tile = 0; tile < 4; ++tile) {
    LocalTensor<float> a = inQue.AllocTensor<float>(), unset;  // MISSING_FREE NO_INIT_BUFFER
    DataCopy(a, xGm[tile * TILE], TILE);
    if (fault == NO_TENSOR) inQue.EnQue(unset);  // NO_TENSOR
    if (fault != MISSING_ENQUE) inQue.EnQue(a);
    if (fault == ENQUEUED_TWICE) inQue.EnQue(a);  // ENQUEUED_TWICE
    if (fault == TOO_SHALLOW || fault == TOO_FEW_BUFFERS) inQue.EnQue(inQue.AllocTensor<float>());  // TOO_SHALLOW TOO_FEW_BUFFERS
    if (fault == FREED_WHILE_QUEUED) inQue.FreeTensor(a);  // FREED_WHILE_QUEUED

    a = inQue.DeQue<float>();  // MISSING_ENQUE
    LocalTensor<float> sum = outQue.AllocTensor<float>();
    LocalTensor<float> spare = scratch.Get<float>();  // NO_INIT_TBUF
    if (fault == USED_AFTER_FREE) inQue.FreeTensor(a);
    if (fault == OVERWRITTEN) Mul(sum, a, a, TILE);  // OVERWRITTEN
    Add(sum, a, fault == UNSET_OPERAND ? unset : a, TILE);  // USED_AFTER_FREE WRITES_PAST UNSET_OPERAND OVERWRITTEN
    if (fault == READS_PAST && !tile) Add(spare, sum[8], sum[8], TILE);  // READS_PAST
    outQue.EnQue(sum);
    if (fault == USED_WHILE_QUEUED) Add(spare, sum, sum, TILE);  // USED_WHILE_QUEUED
    if (fault != MISSING_FREE && fault != USED_AFTER_FREE) inQue.FreeTensor(a);
    if (fault == FREED_TWICE) inQue.FreeTensor(a);  // FREED_TWICE

    sum = outQue.DeQue<float>();  // NEVER_FREED
    DataCopy(outGm[tile * TILE], sum, TILE);
    if (fault == WRONG_QUEUE && tile == 3) inQue.FreeTensor(sum);  // WRONG_QUEUE
    else if (fault != NEVER_FREED || tile < 3) outQue.FreeTensor(sum);
  }
}
