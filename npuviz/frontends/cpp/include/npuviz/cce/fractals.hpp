// Loads into the cube's buffers, and the registers that they read: isa/cce/cube/fractals.py and unfold.py.
#pragma once

#include "operands.hpp"

namespace npuviz {

// Each core has a set A and a set B.
struct FeatureMapRegisters {
  Word height, width, borders[4], pad_bits, repeats = 1, dst_stride, dst_row, repeat_stride, repeats_across;
};
inline FeatureMapRegisters feature_maps[2]{};
inline Word feature_map_boundary = 0;

// The operands of an unfolding load, in the order of the intrinsic's.
struct Unfolding {
  Word cols, rows, first_col, first_row, stride_w, stride_h, filter_w, filter_h, dilation_w, dilation_h;
  Word is_wider, is_taller, transposes, uses_set_b, channels;

  void npuviz_put() const {
    const FeatureMapRegisters &map = feature_maps[uses_set_b != 0], &shared = feature_maps[0];
    put_all({uint8_t(filter_h) + 256 * is_taller, uint8_t(filter_w) + 256 * is_wider, uint8_t(stride_h),
             uint8_t(stride_w), uint8_t(dilation_h), uint8_t(dilation_w), map.height, map.width});
    put_all(map.borders);
    put_all({cols, rows, first_col, first_row, channels, transposes, shared.pad_bits, shared.repeats,
             shared.repeat_stride, shared.repeats_across, feature_map_boundary});
  }
};

inline void set_feature_map(FeatureMapRegisters& map, uint64_t config) {
  map.width = uint16_t(config), map.height = uint16_t(config >> 16);
  for (int side = 0; side < 4; ++side) map.borders[side] = uint8_t(config >> (32 + 8 * side));
}

}  // namespace npuviz

namespace npuviz::intrinsics {

#ifndef NPUVIZ_DEVICE_PRELUDE  // in a host's half, `dec` is std::dec
enum addr_cal_mode_t { inc, dec };
#endif

// `Element` is the type that the operands are taken as.
#define NPUVIZ_FRACTAL_LOAD(Name, To, Element)                                                                    \
  template <typename D, typename S>                                                                               \
  void Name(D* dst, S* src, Word start, Word repeats, Word stride, Word gap, Word, bool transposes,               \
            Word descends) {                                                                                      \
    npuviz_cube_work();                                                                                           \
    issue(#Name, in<To>((Element*)dst), in<L1>((Element*)src), transposes, start, repeats, stride, gap, descends); \
  }
NPUVIZ_FRACTAL_LOAD(load_cbuf_to_ca, L0A, S)
NPUVIZ_FRACTAL_LOAD(load_cbuf_to_cb, L0B, S)
NPUVIZ_FRACTAL_LOAD(load_cbuf_to_ca_s4, L0A, pto::int4b_t)
NPUVIZ_FRACTAL_LOAD(load_cbuf_to_cb_s4, L0B, pto::int4b_t)
#undef NPUVIZ_FRACTAL_LOAD

#define NPUVIZ_FRACTAL_LOAD_FROM_GM(Name, To)                                                       \
  template <typename D, typename S>                                                                 \
  void Name(D* dst, S* src, Word start, Word repeats, Word stride, Word gap, Word, Word descends) { \
    npuviz_cube_work();                                                                             \
    issue(#Name, in<To>(dst), in<GM>(src), false, start, repeats, stride, gap, descends);           \
  }
NPUVIZ_FRACTAL_LOAD_FROM_GM(load_gm_to_ca, L0A)
NPUVIZ_FRACTAL_LOAD_FROM_GM(load_gm_to_cb, L0B)
NPUVIZ_FRACTAL_LOAD_FROM_GM(load_gm_to_cbuf, L1)
#undef NPUVIZ_FRACTAL_LOAD_FROM_GM

#define NPUVIZ_TRANSPOSING_LOAD(Name, To, Element)                                                                   \
  template <typename D, typename S>                                                                                  \
  void Name(D* dst, S* src, Word start, Word repeats, Word stride, Word gap, Word descends, Word fractal_gap) {      \
    npuviz_cube_work();                                                                                              \
    issue(#Name, in<To>((Element*)dst), in<L1>((Element*)src), fractal_gap, start, repeats, stride, gap, descends);  \
  }
NPUVIZ_TRANSPOSING_LOAD(load_cbuf_to_ca_transpose, L0A, S)
NPUVIZ_TRANSPOSING_LOAD(load_cbuf_to_cb_transpose, L0B, S)
NPUVIZ_TRANSPOSING_LOAD(load_cbuf_to_cb_transpose_s4, L0B, pto::int4b_t)
#undef NPUVIZ_TRANSPOSING_LOAD

#define NPUVIZ_UNFOLDING_LOAD(Name, To, Element)                                            \
  template <typename D, typename S, typename... Fields>                                     \
    requires(sizeof...(Fields) * sizeof(Word) == sizeof(Unfolding))                         \
  void Name(D* dst, S* src, Fields... fields) {                                             \
    npuviz_cube_work();                                                                     \
    issue(#Name, in<To>((Element*)dst), in<L1>((Element*)src), Unfolding{Word(fields)...}); \
  }
NPUVIZ_UNFOLDING_LOAD(img2colv2_cbuf_to_ca, L0A, S)
NPUVIZ_UNFOLDING_LOAD(img2colv2_cbuf_to_cb, L0B, S)
NPUVIZ_UNFOLDING_LOAD(img2colv2_cbuf_to_ca_s4, L0A, pto::int4b_t)
#undef NPUVIZ_UNFOLDING_LOAD

inline void set_fmatrix(uint64_t config) { set_feature_map(feature_maps[0], config); }
inline void set_fmatrix_b(uint64_t config) { set_feature_map(feature_maps[1], config); }
inline void set_padding(uint64_t bits) { feature_maps[0].pad_bits = uint32_t(bits); }
inline void set_l1_3d_size(uint64_t size_bytes) { feature_map_boundary = size_bytes; }
inline void set_l3d_rpt(uint64_t config) {
  feature_maps[0].repeat_stride = uint16_t(config);
  feature_maps[0].repeats = uint8_t(config >> 16);
  feature_maps[0].repeats_across = config >> 24 & 1;
}

}  // namespace npuviz::intrinsics
