// y = LeakyRelu(a @ b + bias) with Matmul, Ascend C's high-level API. a is m x k and b is k x n, where 8 divides n.
// Each vector core takes a band of rows. It asks its block's cube core for one block of the product at a time, gets
// that in UB, and applies the activation.
#include "kernel_operator.h"
#include "lib/matmul_intf.h"

using namespace AscendC;

constexpr int BASE_M = 64, BASE_N = 64, BASE_K = 64;
constexpr float SLOPE = 0.1f;

// A host would get this from MultiCoreMatmulTiling.
__aicore__ inline TCubeTiling make_tiling(int m, int n, int k, int cores) {
    TCubeTiling tiling;
    tiling.M = m, tiling.N = n, tiling.Ka = tiling.Kb = k;
    tiling.singleCoreM = (m + cores - 1) / cores, tiling.singleCoreN = n, tiling.singleCoreK = k;
    tiling.baseM = BASE_M, tiling.baseN = BASE_N, tiling.baseK = BASE_K;
    tiling.stepM = tiling.stepN = 1;
    tiling.stepKa = tiling.stepKb = 2;    // base blocks along K that are loaded into L1 at once
    tiling.depthA1 = tiling.depthB1 = 4;  // L1 holds two such loads of each
    tiling.dbL0A = tiling.dbL0B = 2, tiling.dbL0C = 1;
    tiling.iterateOrder = 1;  // the blocks come row by row
    tiling.isBias = 1;
    return tiling;
}

extern "C" __global__ __aicore__ void matmul_leaky_relu(GM_ADDR a, GM_ADDR b, GM_ADDR bias, GM_ADDR y, int m, int n,
                                                        int k) {
    TPipe pipe;
    Matmul<MatmulType<TPosition::GM, CubeFormat::ND, half>, MatmulType<TPosition::GM, CubeFormat::ND, half>,
           MatmulType<TPosition::VECIN, CubeFormat::ND, float>, MatmulType<TPosition::GM, CubeFormat::ND, float>>
        mm;
    const TCubeTiling tiling = make_tiling(m, n, k, 2 * GetBlockNum());
    // The cube core stays in this line and serves. Only the vector cores go on.
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &tiling);

    const int first_row = GetBlockIdx() * tiling.singleCoreM;
    const int rows = min(tiling.singleCoreM, m - first_row);
    if (rows <= 0) return;

    GlobalTensor<half> aGm, bGm;
    GlobalTensor<float> biasGm, yGm;
    aGm.SetGlobalBuffer((__gm__ half*)a + first_row * k);
    bGm.SetGlobalBuffer((__gm__ half*)b);
    biasGm.SetGlobalBuffer((__gm__ float*)bias);
    yGm.SetGlobalBuffer((__gm__ float*)y + first_row * n);
    TQue<TPosition::VECOUT, 1> outQueue;
    pipe.InitBuffer(outQueue, 2, BASE_M * BASE_N * sizeof(float));

    mm.SetTail(rows, n);
    mm.SetTensorA(aGm);
    mm.SetTensorB(bGm);
    mm.SetBias(biasGm);
    const int blocks_across = (n + BASE_N - 1) / BASE_N;
    for (int block = 0; mm.Iterate(); ++block) {
        const int row = block / blocks_across * BASE_M, col = block % blocks_across * BASE_N;
        const int height = min(BASE_M, rows - row), width = min(BASE_N, n - col);
        LocalTensor<float> out = outQueue.AllocTensor<float>();
        mm.GetTensorC(out, 0, true);  // sequential: the block's rows lie end to end
        LeakyRelu(out, out, SLOPE, height * width);
        outQueue.EnQue(out);

        out = outQueue.DeQue<float>();
        DataCopy(yGm[row * n + col], out, DataCopyParams(height, width / 8, 0, (n - width) / 8));
        outQueue.FreeTensor(out);
    }
    mm.End();
}
