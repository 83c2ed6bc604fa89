// Matmul and MatmulImpl: the vendor's typed calls, over a Client that does not depend on their types.
#pragma once

#include "client.hpp"

namespace npuviz::matmul {

constexpr MatmulApiStaticTiling constants_of(const MatmulApiStaticTiling& tiling) { return tiling; }
constexpr MatmulApiStaticTiling constants_of(const MatmulConfig& config) { return {.cfg = config}; }

}  // namespace npuviz::matmul

#define NPUVIZ_MATMUL_PARAMETERS                                                                        \
  class A_TYPE, class B_TYPE, class C_TYPE, class BIAS_TYPE = C_TYPE, const auto& MM_CFG = CFG_NORM,    \
      class MM_CB = MatmulCallBackFunc<>,                                                               \
      template <const auto&, typename...> class MATMUL_POLICY = Impl::Detail::MatmulPolicy

namespace AscendC {

template <NPUVIZ_MATMUL_PARAMETERS>
class MatmulImpl : public npuviz::matmul::Client {
  using SrcAT = typename A_TYPE::T;
  using SrcBT = typename B_TYPE::T;
  using DstT = typename C_TYPE::T;
  using BiasT = typename BIAS_TYPE::T;
  using Word = npuviz::Word;
  using Tensor = npuviz::matmul::Tensor;
  using Calling = npuviz::CallingOurOwn;

  static constexpr npuviz::matmul::Description npuviz_description{
      npuviz::matmul::operand_type<A_TYPE>, npuviz::matmul::operand_type<B_TYPE>,
      npuviz::matmul::operand_type<C_TYPE>, npuviz::matmul::operand_type<BIAS_TYPE>,
      npuviz::matmul::constants_of(MM_CFG), MM_CB::npuviz_has_any};

 public:
  using AType = A_TYPE;
  using BType = B_TYPE;
  using CType = C_TYPE;
  using BiasType = BIAS_TYPE;

  MatmulImpl() : Client(npuviz_description) {}

  void SetTensorA(const GlobalTensor<SrcAT>& gm, bool isTransposeA = false) {
    const Calling as("SetTensorA");
    set_input(npuviz::matmul::OPERAND_A, Word(gm.npuviz_pointer), isTransposeA);
  }
  void SetTensorA(const LocalTensor<SrcAT>& leftMatrix, bool isTransposeA = false) {
    const Calling as("SetTensorA");
    set_input(npuviz::matmul::OPERAND_A, Tensor::of(leftMatrix), isTransposeA);
  }
  void SetTensorB(const GlobalTensor<SrcBT>& gm, bool isTransposeB = false) {
    const Calling as("SetTensorB");
    set_input(npuviz::matmul::OPERAND_B, Word(gm.npuviz_pointer), isTransposeB);
  }
  void SetTensorB(const LocalTensor<SrcBT>& rightMatrix, bool isTransposeB = false) {
    const Calling as("SetTensorB");
    set_input(npuviz::matmul::OPERAND_B, Tensor::of(rightMatrix), isTransposeB);
  }
  void SetBias(const GlobalTensor<BiasT>& biasGlobal) {
    const Calling as("SetBias");
    set_input(npuviz::matmul::OPERAND_BIAS, Word(biasGlobal.npuviz_pointer), false);
  }
  void SetBias(const LocalTensor<BiasT>& inputBias) {
    const Calling as("SetBias");
    set_input(npuviz::matmul::OPERAND_BIAS, Tensor::of(inputBias), false);
  }

  template <class T>
  void SetWorkspace(const GlobalTensor<T>& addr) {
    set_workspace(Word(addr.npuviz_pointer));
  }
  template <class T>
  void SetWorkspace(const T* addr, int) {
    set_workspace(Word(addr));
  }

  template <bool sync = true>
  void IterateAll(const GlobalTensor<DstT>& gm, uint8_t enAtomic = 0, bool enSequentialWrite = false,
                  bool waitIterateAll = false, bool fakeMsg = false) {
    iterate_all(Word(gm.npuviz_pointer), enAtomic, enSequentialWrite, sync, waitIterateAll, fakeMsg);
  }
  template <bool sync = true>
  void IterateAll(const LocalTensor<DstT>& ubCmatrix, uint8_t enAtomic = 0) {
    if constexpr (!sync) npuviz_refuse("an asynchronous `IterateAll` to a `LocalTensor`");
    iterate_all(Tensor::of(ubCmatrix), enAtomic);
  }

  template <bool sync = true>
  bool Iterate(bool enPartialSum = false) {
    return iterate(enPartialSum, sync);
  }
  template <bool sync = true, typename T>
  bool Iterate(bool enPartialSum, const LocalTensor<T>& localCmatrix) {
    const Tensor sum = Tensor::of(localCmatrix);
    return iterate(enPartialSum, true, &sum);
  }

  template <bool sync = true>
  void GetTensorC(const GlobalTensor<DstT>& gm, uint8_t enAtomic = 0, bool enSequentialWrite = false) {
    store_held(Word(gm.npuviz_pointer), enAtomic, enSequentialWrite, sync);
  }
  template <bool sync = true, bool doPad = false>
  void GetTensorC(const LocalTensor<DstT>& co2Local, uint8_t enAtomic = 0, bool enSequentialWrite = false,
                  uint32_t height = 0, uint32_t width = 0, uint32_t srcGap = 0, uint32_t dstGap = 0) {
    if constexpr (doPad) npuviz_refuse("`GetTensorC` with `doPad`");
    get_block(Tensor::of(co2Local), enAtomic, enSequentialWrite);
  }
  template <bool sync = true>
  void GetTensorC(const GlobalTensor<DstT>& gm, const LocalTensor<DstT>& co2Local, uint8_t enAtomic = 0,
                  bool enSequentialWrite = false) {
    const Calling as("GetTensorC");
    if (store_held(Word(gm.npuviz_pointer), enAtomic, enSequentialWrite, sync))
      fetch(Tensor::of(co2Local), Word(gm.npuviz_pointer), co2Local.GetSize(), false);
  }
  template <bool sync = true>
  GlobalTensor<DstT> GetTensorC(uint8_t enAtomic = 0, bool enSequentialWrite = false) {
    const Calling as("GetTensorC");
    return global_at(next_cached_block(), tiling_.baseM * tiling_.baseN);
  }
  void AsyncGetTensorC(const LocalTensor<DstT>& c) {
    const Calling as("AsyncGetTensorC");
    get_cached_block(Tensor::of(c), false);
  }

  // On a cube core that runs the kernel's own code, `batchA` and `batchB` are `enPartialSum` and `enAtomic` instead.
  template <bool sync = true, bool waitIterateBatch = false>
  void IterateBatch(const GlobalTensor<DstT>& gm, uint32_t batchA, uint32_t batchB, bool enSequentialWrite,
                    uint32_t matrixStrideA = 0, uint32_t matrixStrideB = 0, uint32_t matrixStrideC = 0,
                    bool enPartialSum = false, uint8_t enAtomic = 0) {
    if (is_served()) SetBatchNum(batchA, batchB);
    else enPartialSum = batchA, enAtomic = batchB;
    batch_.a_stride = matrixStrideA, batch_.b_stride = matrixStrideB;
    iterate_batch({"IterateBatch", Word(gm.npuviz_pointer), 1, enAtomic, enSequentialWrite, enPartialSum, sync,
                   waitIterateBatch});
  }
  template <bool sync = true>
  void IterateBatch(const LocalTensor<DstT>& ubCmatrix, uint32_t batchA, uint32_t batchB, bool enSequentialWrite,
                    uint32_t matrixStrideA = 0, uint32_t matrixStrideB = 0, uint32_t matrixStrideC = 0,
                    bool enPartialSum = false, uint8_t enAtomic = 0) {
    const Calling as("IterateBatch");
    if constexpr (!sync) npuviz_refuse("an asynchronous `IterateBatch` to a `LocalTensor`");
    const Word room = result_room(Tensor::of(ubCmatrix));
    batch_ = {batchA, batchB, matrixStrideA, matrixStrideB};
    const Word elements = iterate_batch({"IterateBatch", room, 1, enAtomic, enSequentialWrite, enPartialSum, true});
    fetch(Tensor::of(ubCmatrix), room, elements, true);
  }
  template <bool sync = true, bool waitIterateBatch = false>
  void IterateNBatch(uint32_t batchLoop, uint32_t batchA, uint32_t batchB, bool enSequentialWrite,
                     uint32_t matrixStrideA = 0, uint32_t matrixStrideB = 0, uint32_t matrixStrideC = 0,
                     bool enPartialSum = false, uint8_t enAtomic = 0) {
    batch_ = {batchA, batchB, matrixStrideA, matrixStrideB};
    iterate_batches({"IterateNBatch", 0, batchLoop, enAtomic, enSequentialWrite, enPartialSum, sync, waitIterateBatch,
                     !sync && !waitIterateBatch});
  }
  template <bool sync = true>
  GlobalTensor<DstT> GetBatchTensorC(uint32_t batchA, uint32_t batchB, bool enSequentialWrite = false) {
    const Calling as("GetBatchTensorC");
    return global_at(next_cached_round(), round_size());
  }
  template <bool sync = true>
  void GetBatchTensorC(const LocalTensor<DstT>& c, uint32_t batchA, uint32_t batchB, bool enSequentialWrite = false) {
    const Calling as("GetBatchTensorC");
    if (C_TYPE::layout == LayoutMode::BSNGD || C_TYPE::layout == LayoutMode::SBNGD || C_TYPE::format != CubeFormat::ND)
      npuviz_refuse("`GetBatchTensorC` to a `LocalTensor`, unless C is ND in the layout NORMAL or BNGS1S2");
    if (const Word pointer = next_cached_round()) fetch(Tensor::of(c), pointer, round_size(), false);
  }
  template <bool sync = true, typename... Arguments>
  auto GetBatchC(const Arguments&... arguments) {
    const Calling as("GetBatchC");
    return GetBatchTensorC<sync>(arguments...);
  }

  // These serve other chips, the vendor's own bookkeeping, and callbacks, which are refused.
  void SetLocalWorkspace(const LocalTensor<uint8_t>&) {}
  void SetSubBlockIdx(uint8_t) {}
  void SetSelfDefineData(uint64_t) {}
  void SetUserDefInfo(uint64_t) {}

  void SetTensorA(SrcAT) { npuviz_refuse("`SetTensorA` of a scalar"); }
  void SetTensorB(SrcBT) { npuviz_refuse("`SetTensorB` of a scalar"); }
  using Client::SetQuantVector;
  void SetQuantVector(const LocalTensor<uint64_t>&) { npuviz_refuse("`SetQuantVector` of a `LocalTensor`"); }
  void SetSparseIndex(const GlobalTensor<uint8_t>&) { npuviz_refuse("`SetSparseIndex`"); }
  void SetAntiQuantScalar(SrcAT, SrcAT) { npuviz_refuse("`SetAntiQuantScalar`"); }
  void SetAntiQuantVector(const LocalTensor<SrcAT>&, const LocalTensor<SrcAT>&) {
    npuviz_refuse("`SetAntiQuantVector`");
  }
  uint8_t GetSubBlockIdx() { npuviz_refuse("the `GetSubBlockIdx` of a `Matmul`"); }

 private:
  static GlobalTensor<DstT> global_at(Word pointer, Word size) {
    GlobalTensor<DstT> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<DstT*>(pointer), size);
    return tensor;
  }
};

// The vendor chooses among these by the kind of core. Here the registration decides what an object does.
template <NPUVIZ_MATMUL_PARAMETERS>
using Matmul = MatmulImpl<A_TYPE, B_TYPE, C_TYPE, BIAS_TYPE, MM_CFG, MM_CB, MATMUL_POLICY>;
template <NPUVIZ_MATMUL_PARAMETERS>
using MatmulClient = MatmulImpl<A_TYPE, B_TYPE, C_TYPE, BIAS_TYPE, MM_CFG, MM_CB, MATMUL_POLICY>;

}  // namespace AscendC

#undef NPUVIZ_MATMUL_PARAMETERS
