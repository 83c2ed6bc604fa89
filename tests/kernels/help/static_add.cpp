// z = x + y in Ascend C with no queues: two sets of buffers, and flags that are written by hand.
#include "kernel_operator.h"

constexpr uint32_t TILE = 4096;

class Add {
 public:
  __aicore__ inline void Process(GM_ADDR x, GM_ADDR y, GM_ADDR z, uint32_t n) {
    xGm.SetGlobalBuffer((__gm__ half*)x);
    yGm.SetGlobalBuffer((__gm__ half*)y);
    zGm.SetGlobalBuffer((__gm__ half*)z);
    pipe.InitBuffer(buffer, 6 * TILE * sizeof(half));
    AscendC::SetFlag<AscendC::HardEvent::MTE3_MTE2>(EVENT_ID0);
    AscendC::SetFlag<AscendC::HardEvent::MTE3_MTE2>(EVENT_ID1);
    for (uint32_t tile = 0; tile < n / TILE; ++tile) {
      CopyIn(tile);
      Compute();
      CopyOut(tile);
      turn = 1 - turn;
    }
    AscendC::WaitFlag<AscendC::HardEvent::MTE3_MTE2>(EVENT_ID0);
    AscendC::WaitFlag<AscendC::HardEvent::MTE3_MTE2>(EVENT_ID1);
  }

 private:
  __aicore__ inline AscendC::LocalTensor<half> Part(uint32_t which) {
    return buffer.Get<half>()[(3 * turn + which) * TILE];
  }
  __aicore__ inline void CopyIn(uint32_t tile) {
    AscendC::WaitFlag<AscendC::HardEvent::MTE3_MTE2>(turn);
    AscendC::DataCopy(Part(0), xGm[tile * TILE], TILE);
    AscendC::DataCopy(Part(1), yGm[tile * TILE], TILE);
    AscendC::SetFlag<AscendC::HardEvent::MTE2_V>(turn);
  }
  __aicore__ inline void Compute() {
    AscendC::WaitFlag<AscendC::HardEvent::MTE2_V>(turn);
    AscendC::Add(Part(2), Part(0), Part(1), TILE);
    AscendC::SetFlag<AscendC::HardEvent::V_MTE3>(turn);
  }
  __aicore__ inline void CopyOut(uint32_t tile) {
    AscendC::WaitFlag<AscendC::HardEvent::V_MTE3>(turn);
    AscendC::DataCopy(zGm[tile * TILE], Part(2), TILE);
    AscendC::SetFlag<AscendC::HardEvent::MTE3_MTE2>(turn);
  }

  AscendC::TPipe pipe;
  AscendC::TBuf<AscendC::TPosition::VECCALC> buffer;
  AscendC::GlobalTensor<half> xGm, yGm, zGm;
  int32_t turn = 0;
};

extern "C" __global__ __aicore__ void add(GM_ADDR x, GM_ADDR y, GM_ADDR z, uint32_t n) {
  Add kernel;
  kernel.Process(x, y, z, n);
}
