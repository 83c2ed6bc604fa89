// DataCopyPad, whose lengths are in bytes. What it does is in isa/cce/copies/padded.py.
#pragma once

#include "copy_params.hpp"
#include "tensors.hpp"

namespace npuviz {

// The operands that say how a load pads.
struct Padding {
  Word unit_bytes, left, right, is_given, bits;

  // The manual calls the padding arbitrary unless this call or SetPadValue gives it. So an earlier call's value counts
  // only where it has replaced one from SetPadValue.
  void npuviz_put() const {
    if (is_given && padding_bits >= 0) padding_bits = bits;
    put_all({unit_bytes, left, right, is_given ? bits : padding_bits});
  }
};

// DataCopyParams has 16 bits for what the instruction keeps in more.
struct ShortBursts {
  const AscendC::DataCopyParams& params;

  void npuviz_put() const {
    params.npuviz_put();
    put(Keyword{"field_bits", 16});
  }
};

}  // namespace npuviz

namespace AscendC {

template <typename T>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyExtParams& params,
                 const DataCopyPadExtParams<T>& pad) {
  const npuviz::Calling as("DataCopyPad");
  npuviz_vector_work();
  const npuviz::Padding padding{sizeof(T), pad.leftPadding, pad.rightPadding, pad.isPad,
                                npuviz::bits_of(pad.paddingValue)};
  npuviz::issue("copy_gm_to_ubuf_align_b8", dst, src, padding, params);
}

template <typename T>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyParams& params,
                 const DataCopyPadParams& pad) {
  const npuviz::Calling as("DataCopyPad");
  npuviz_vector_work();
  const npuviz::Padding padding{sizeof(T), pad.leftPadding, pad.rightPadding, pad.isPad, uint32_t(pad.paddingValue)};
  npuviz::issue("copy_gm_to_ubuf_align_b8", dst, src, padding, npuviz::ShortBursts{params});
}

template <typename T>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyExtParams& params) {
  const npuviz::Calling as("DataCopyPad");
  npuviz_vector_work();
  npuviz::issue("copy_ubuf_to_gm_align_b8", dst, src, npuviz::atomic_mode(), params);
}

template <typename T>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& params) {
  const npuviz::Calling as("DataCopyPad");
  npuviz_vector_work();
  npuviz::issue("copy_ubuf_to_gm_align_b8", dst, src, npuviz::atomic_mode(), npuviz::ShortBursts{params});
}

template <typename T>
void DataCopyPad(const LocalTensor<T>&, const LocalTensor<T>&, const DataCopyParams&, const Nd2NzParams&) {
  npuviz_refuse("a copy between UB and a cube core's buffers");
}

template <typename T>
void DataCopyPad(const LocalTensor<T>&, const LocalTensor<T>&, const DataCopyExtParams&, const Nd2NzParams&) {
  npuviz_refuse("a copy between UB and a cube core's buffers");
}

template <typename T, TPosition pos = TPosition::MAX>
void SetPadValue(T paddingValue) {
  set_mov_pad_val(npuviz::bits_of(paddingValue));
}

}  // namespace AscendC
