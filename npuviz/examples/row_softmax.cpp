// y = the softmax of each row of x, in Ascend C. The cores take bands of rows in turn, and each queue has two buffers.
// Launch it with two float32 arrays of rows by cols, then rows and cols. A row may have up to BAND_FLOATS elements.
#include "kernel_operator.h"

constexpr uint32_t BAND_FLOATS = 4096;
constexpr uint32_t BLOCK_FLOATS = 8;  // in UB, each row is padded to whole blocks of 32 bytes
constexpr uint32_t WORK_BYTES = 8192;
constexpr int32_t BUFFERS = 2;

class RowSoftmax {
 public:
  __aicore__ inline void Init(GM_ADDR x, GM_ADDR y, uint32_t rowCount, uint32_t colCount) {
    rows = rowCount;
    cols = colCount;
    pitch = (cols + BLOCK_FLOATS - 1) / BLOCK_FLOATS * BLOCK_FLOATS;
    assert(0 < pitch && pitch <= BAND_FLOATS);
    xGm.SetGlobalBuffer((__gm__ float*)x, rows * cols);
    yGm.SetGlobalBuffer((__gm__ float*)y, rows * cols);
    pipe.InitBuffer(inQueue, BUFFERS, BAND_FLOATS * sizeof(float));
    pipe.InitBuffer(outQueue, BUFFERS, BAND_FLOATS * sizeof(float));
    pipe.InitBuffer(work, WORK_BYTES);
  }

  __aicore__ inline void Process() {
    const uint32_t band = BAND_FLOATS / pitch;
    for (uint32_t row = band * AscendC::GetBlockIdx(); row < rows; row += band * AscendC::GetBlockNum()) {
      const uint16_t height = rows - row < band ? rows - row : band;
      Load(row, height);
      Compute(height);
      Store(row, height);
    }
  }

 private:
  __aicore__ inline AscendC::DataCopyExtParams Rows(uint16_t height) const {
    return {height, uint32_t(cols * sizeof(float)), 0, 0, 0};
  }

  __aicore__ inline void Load(uint32_t row, uint16_t height) {
    auto x = inQueue.AllocTensor<float>();
    AscendC::DataCopyPad(x, xGm[row * cols], Rows(height), AscendC::DataCopyPadExtParams<float>{});
    inQueue.EnQue(x);
  }

  __aicore__ inline void Compute(uint16_t height) {
    auto x = inQueue.DeQue<float>();
    auto y = outQueue.AllocTensor<float>();
    // The shape keeps the padding out of each row's sum. Given an empty tiling, SoftMax works one out from the shape.
    const AscendC::SoftMaxShapeInfo shape{height, pitch, height, cols};
    AscendC::SoftMax(y, x, work.Get<uint8_t>(), SoftMaxTiling{}, shape);
    outQueue.EnQue(y);
    inQueue.FreeTensor(x);
  }

  __aicore__ inline void Store(uint32_t row, uint16_t height) {
    auto y = outQueue.DeQue<float>();
    AscendC::DataCopyPad(yGm[row * cols], y, Rows(height));
    outQueue.FreeTensor(y);
  }

  AscendC::TPipe pipe;
  AscendC::TQue<AscendC::TPosition::VECIN, BUFFERS> inQueue;
  AscendC::TQue<AscendC::TPosition::VECOUT, BUFFERS> outQueue;
  AscendC::TBuf<AscendC::TPosition::VECCALC> work;
  AscendC::GlobalTensor<float> xGm, yGm;
  uint32_t rows, cols, pitch;
};

extern "C" __global__ __aicore__ void row_softmax(GM_ADDR x, GM_ADDR y, uint32_t rows, uint32_t cols) {
  RowSoftmax softmax;
  softmax.Init(x, y, rows, cols);
  softmax.Process();
}
