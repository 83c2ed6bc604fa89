// y = 4 x + 1, for 384 elements on each block. The kernel's body is in the header beside this file.
#include "scale.h"

extern "C" __global__ __aicore__ void scale(GM_ADDR x, GM_ADDR y) {
  Scaler op;
  op.Init(x, y);
  op.Process();
}
