// Like pto_interpreter.cpp, for the sync that the compiler adds.
#include "kernel_operator.h"
using namespace AscendC;

constexpr int WIDTH = 8, PARTS = 40, ROWS = 4;

template <HardEvent Event>
__aicore__ void hand_over(int which) {
  if (which != 1) SetFlag<Event>(0);
  if (which != 0) WaitFlag<Event>(0);
}

extern "C" __global__ __aicore__ void interpret(__gm__ int32_t* data, __gm__ int32_t* program, int length, int laps) {
  TPipe pipe;
  TBuf<TPosition::VECCALC> buffers[2];
  for (auto& buffer : buffers) pipe.InitBuffer(buffer, PARTS * WIDTH * sizeof(int32_t));
  GlobalTensor<int32_t> rows;
  rows.SetGlobalBuffer(data);
  int32_t total = GetBlockIdx();
  for (int lap = 0; lap < laps; ++lap)
    for (int at = 0; at < 3 * length; at += 3) {
      const int op = program[at], a = program[at + 1], b = program[at + 2];
      LocalTensor<int32_t> one = buffers[a % 2].Get<int32_t>(), other = buffers[b % 2].Get<int32_t>();
      LocalTensor<int32_t> part = one[(a / 2 + lap * (b % 2)) % PARTS * WIDTH];
      const int row = (b + lap) % ROWS * WIDTH, element = (b + lap) % (WIDTH + 1);
      if (op == 0) DataCopy(part, rows[row], WIDTH);
      if (op == 1) DataCopy(rows[row], part, WIDTH);
      if (op == 2) Add(part, part, other, WIDTH);
      if (op == 3 || op == 7) total += part.GetValue(element);
      if (op == 4) part.SetValue(element, total);
      if (op == 5) total += rows.GetValue(row + element);
      if (op == 6) rows.SetValue(row + element, total);
      if (op == 8) hand_over<HardEvent::MTE2_V>(b);
      if (op == 9) hand_over<HardEvent::V_S>(b);
      if (op == 10) hand_over<HardEvent::S_MTE3>(b);
      if (op == 11) PipeBarrier<PIPE_ALL>();
      if (op == 12 && total % 2) Muls(part, part, total, WIDTH);
      if (op == 13) PipeBarrier<PIPE_V>();
      if (op == 14) Duplicate(one, total, PARTS * WIDTH);
      if (op == 15)
        for (int i = 0; i < 5 * WIDTH; ++i) one(i) += other(i);
    }
}
