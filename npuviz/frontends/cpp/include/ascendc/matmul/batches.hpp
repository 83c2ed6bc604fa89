// Where the matrices of a batch lie, in each of the layouts.
#pragma once

#include "settings.hpp"

namespace npuviz::matmul {

// What one call of IterateBatch asks for. A stride of 0 is left to the layout.
struct BatchShape {
  Word a_count, b_count, a_stride, b_stride;

  Word count() const { return larger(a_count, b_count); }
};

// The extents that the tiling gives for one operand's layout. In C, `s` is S1 and `d` is S2.
struct Axes {
  LayoutMode layout;
  Word b, s, n, g, d;

  // In these two layouts, a row holds that row of several matrices.
  bool is_interleaved() const { return layout == LayoutMode::BSNGD || layout == LayoutMode::SBNGD; }
  Word pitch() const { return n * g * d * (layout == LayoutMode::SBNGD ? b : 1); }

  // `stride` is the distance between neighbours, in elements.
  Word offset(Word index, Word stride) const {
    if (layout != LayoutMode::BSNGD) return index * stride;
    return index / (n * g) * s * pitch() + index % (n * g) * stride;
  }
  Word offset(Word index) const { return offset(index, is_interleaved() ? d : s * d); }

  // Gives the index here for one in the product, when the other operand's axes are longer.
  Word broadcast(Word index, const Axes& other) const {
    if (g == 1 && other.g != 1) return index / other.g;
    if (n == 1 && other.n != 1) return index / (other.g * other.n) * other.g + index % other.g;
    if (b == 1 && other.b != 1) return index % (other.g * other.n);
    return index;
  }
};

class Batch {
 public:
  Batch(const Description& types, const TCubeTiling& tiling, const BatchShape& shape, Word row_unit)
      : shape_(shape), has_own_biases_(types.constants.cfg.isBiasBatch),
        a_{types.a.layout, tiling.ALayoutInfoB, tiling.ALayoutInfoS, tiling.ALayoutInfoN, tiling.ALayoutInfoG,
           tiling.ALayoutInfoD},
        b_{types.b.layout, tiling.BLayoutInfoB, tiling.BLayoutInfoS, tiling.BLayoutInfoN, tiling.BLayoutInfoG,
           tiling.BLayoutInfoD},
        c_{types.c.layout, tiling.CLayoutInfoB, tiling.CLayoutInfoS1, tiling.CLayoutInfoN, tiling.CLayoutInfoG,
           rounded_up(tiling.CLayoutInfoS2, row_unit)} {}

  bool is_sound() const {
    if (a_.layout == LayoutMode::NONE || b_.layout == LayoutMode::NONE) return fault("no layout"), false;
    if (a_.n * a_.g <= 0 || b_.n * b_.g <= 0 || c_.n * c_.g <= 0) return fault("no layout sizes"), false;
    const Word fewer = smaller(shape_.a_count, shape_.b_count);
    if (fewer <= 0 || shape_.count() % fewer) return fault("batch counts", shape_.a_count, shape_.b_count), false;
    if (c_.g < larger(a_.g, b_.g) || c_.n < larger(a_.n, b_.n))
      npuviz_refuse("an `IterateBatch` that adds up its results along G or N");
    return true;
  }

  // Turns the job for the start of the tensors into that for one matrix. `round` counts IterateNBatch's loops.
  Job job_for(Job job, Word round, Word index) const {
    Product& product = job.product;
    const Word m = product.m, n = product.n, k = product.k, count = shape_.count();
    const bool is_normal = a_.layout == LayoutMode::NORMAL;
    const Word a_index = is_normal ? index / (count / shape_.a_count) : a_.broadcast(index, b_);
    const Word b_index = is_normal ? index / (count / shape_.b_count) : b_.broadcast(index, a_);
    product.a = operand(product.a, a_, m, k, shape_.a_stride, round * shape_.a_count, a_index);
    product.b = operand(product.b, b_, k, n, shape_.b_stride, round * shape_.b_count, b_index);
    product.bias = product.bias.after((round * count + (has_own_biases_ ? index : 0)) * n);

    Matrix& c = job.output.c;
    if (job.output.is_sequential && (product.block_count() > 1 || c_.is_interleaved()))
      npuviz_refuse("an `IterateBatch` that writes sequentially, unless each result is one base block of its own");
    if (c_.is_interleaved()) c.pitch = c_.pitch();
    const Word plain = c.nz_width ? rounded_up(m, FRACTAL) * rounded_up(n, c.nz_width)
                                  : m * rounded_up(n, job.output.row_unit);
    c.start = c.start.after(result_offset(round) + c_.offset(index, c_.is_interleaved() ? c_.d : plain));
    return job;
  }

  Word result_offset(Word round) const { return c_.offset(round * shape_.count()); }

 private:
  static Matrix operand(Matrix matrix, const Axes& axes, Word rows, Word cols, Word stride, Word first, Word index) {
    const Word stored_rows = matrix.is_transposed ? cols : rows, stored_cols = matrix.is_transposed ? rows : cols;
    Word usual = stored_rows * stored_cols;
    matrix.pitch = stored_cols;
    if (axes.is_interleaved()) {
      matrix.pitch = axes.pitch(), usual = stored_cols;
    } else if (matrix.nz_width) {
      matrix.pitch = rounded_up(stored_rows, FRACTAL), usual = matrix.pitch * rounded_up(stored_cols, matrix.nz_width);
    }
    matrix.start = matrix.start.after(axes.offset(first) + axes.offset(index, stride ? stride : usual));
    return matrix;
  }

  BatchShape shape_;
  bool has_own_biases_;
  Axes a_, b_, c_;
};

}  // namespace npuviz::matmul
