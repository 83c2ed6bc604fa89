// Moves out of L0C, and the registers that they read: isa/cce/cube/fixpipe.py.
#pragma once

#include "atomics.hpp"
#include "mad.hpp"

enum QuantMode_t {
  NoQuant = 0, F322F16 = 1, VREQ8 = 2, REQ8 = 3, VDEQF16 = 4, DEQF16 = 5, VSHIFTS322S16 = 12, SHIFTS322S16 = 13,
  F322BF16 = 16, VQF322B8_PRE = 23, QF322B8_PRE = 24, QF322HIF8_PRE = 25, QF322FP8_PRE = 26, QF322F32_PRE = 27,
  VQF322HIF8_PRE = 28, QF322F16_PRE = 32, VQF322F16_PRE = 33, QF322BF16_PRE = 34, QS322BF16_PRE = 35,
  VQF322BF16_PRE = 36, VQF322FP8_PRE = 37, VQF322F32_PRE = 38, VQS322BF16_PRE = 39
};

namespace npuviz {

// The quantisation word, and the address of a word for each column in the Fixpipe buffer. -1 is unset.
inline uint64_t quant_word = 0;
inline Word quant_words_address = -1;

// How many matrices a move to rows takes, and how far apart they lie.
struct MatrixSeries {
  Word count = -1, src_stride = 0, dst_stride = 0;
};
inline MatrixSeries matrix_series;

struct ResultMove {
  Word cols, rows, dst_stride, src_stride, unit_flag, mode, relu, splits, to_rows;

  void npuviz_put() const {
    flagged_fractals -= fractals_flipped(unit_flag, rows, cols) * (to_rows ? matrix_series.count : 1);
    put_all({quant_words_address, cols, rows, dst_stride, src_stride, unit_flag, mode, relu, splits, to_rows,
             matrix_series.count, matrix_series.src_stride, matrix_series.dst_stride, Word(quant_word), atomic_mode()});
  }
};

}  // namespace npuviz

namespace npuviz::intrinsics {

inline void set_quant_pre(uint64_t word) { quant_word = word; }
inline void set_nd_para(uint64_t config) {
  matrix_series = {uint16_t(config), uint16_t(config >> 16), uint16_t(config >> 32)};
}
inline void set_fpc(uint64_t config) {
  if (config >> 63 && flagged_fractals) npuviz_refuse("clearing unit flags that are still raised");
  quant_words_address = uint8_t(config >> 8) * 128;
}

#define NPUVIZ_RESULT_MOVE(Name, To)                                                                               \
  template <typename D, typename S>                                                                                \
  void Name(D* dst, S* src, Word, Word cols, Word rows, Word dst_stride, Word src_stride, Word unit_flag,          \
            Word mode, Word relu, bool splits, bool to_rows) {                                                     \
    npuviz_cube_work();                                                                                            \
    const ResultMove move{cols, rows, dst_stride, src_stride, unit_flag, mode, relu, splits, to_rows};             \
    issue(#Name, in<To>(dst), in<L0C>(src), move);                                                                 \
  }
NPUVIZ_RESULT_MOVE(copy_matrix_cc_to_gm, GM)
NPUVIZ_RESULT_MOVE(copy_matrix_cc_to_cbuf, L1)
#undef NPUVIZ_RESULT_MOVE

}  // namespace npuviz::intrinsics
