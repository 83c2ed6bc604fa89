// Brings A or B from global memory to L1 a slab at a time, and from there to L0 a base block at a time.
#pragma once

#include "buffers.hpp"

namespace npuviz::matmul {

// Pads each row with zeros to whole blocks, and leaves `stored_rows` between the columns of blocks.
inline void load_as_nz(const Local& target, const Global& source, Word rows, Word cols, Word pitch, Word stored_rows) {
  const Word per_byte = source.element.bits == 4 ? 2 : 1;
  issue("copy to NZ", target, source, 1, rows, divided_up(cols, per_byte), 0, pitch / per_byte, stored_rows, 1, 0);
}

// Which part of which product a slot holds. This outlasts a job, since `Iterate` makes one job of each block.
struct SlabContents {
  Word serial = -1, start = 0, outer[2] = {}, first_k[2] = {}, last_slot = 0;
};
inline SlabContents slab_contents[2];

class Slabs {
 public:
  // `outer` is M for A and N for B.
  Slabs(const Product& product, const Buffers& buffers, Word depth)
      : product_(product), buffers_(buffers), depth_(depth), is_a_(buffers.role == A_SLAB),
        matrix_(is_a_ ? product.a : product.b), contents_(slab_contents[!is_a_]) {
    if (contents_.serial != product.serial || contents_.start != buffers.start)
      contents_ = {product.serial, buffers.start, {-1, -1}, {}, buffers.count - 1};
  }
  ~Slabs() {
    if (slot_ >= 0) turns_.give_back(slot_);
  }

  // Makes sure that L1 has this place of the matrix.
  void reach(Word outer, Word outer_count, Word k) {
    const Word first_k = k / depth_ * depth_;
    Word slot = 0;
    while (slot < buffers_.count && (contents_.outer[slot] != outer || contents_.first_k[slot] != first_k)) ++slot;
    if (slot == slot_) return;
    if (slot_ >= 0) turns_.give_back(slot_);
    const bool is_missing = slot == buffers_.count;
    slot_ = contents_.last_slot = is_missing ? (contents_.last_slot + 1) % buffers_.count : slot;
    turns_.take(slot_);
    if (!is_missing) return;
    contents_.outer[slot_] = outer, contents_.first_k[slot_] = first_k;
    const Word depth = smaller(depth_, product_.k - first_k);
    if (rows_are_k()) load(first_k, outer, depth, outer_count);
    else load(outer, first_k, outer_count, depth);
    turns_.pass_on();
  }

  void move_to(const Local& block, Word outer_count, Word k, Word depth) const {
    const Word first_k = contents_.first_k[slot_];
    const Word slab_rows = rows_are_k() ? smaller(depth_, product_.k - first_k) : outer_count;
    issue("matmul block load", block, buffers_[slot_], rounded_up(slab_rows, FRACTAL), matrix_.is_transposed,
          outer_count, k - first_k, depth);
  }

 private:
  bool rows_are_k() const { return is_a_ == bool(matrix_.is_transposed); }

  void load(Word row, Word col, Word rows, Word cols) const {
    constexpr Word LONGEST_ROW = 65535;
    const Word stored_rows = rounded_up(rows, FRACTAL);
    Local slab = buffers_[slot_];
    if (matrix_.nz_width) {
      const Word bursts = divided_up(cols, matrix_.nz_width);
      issue("copy_gm_to_cbuf", slab, matrix_.at(row, col), bursts, rows, matrix_.pitch - rows, stored_rows - rows, 0);
    } else if (matrix_.pitch > LONGEST_ROW && product_.loads_long_rows) {
      for (Word done = 0; done < rows; ++done, slab.offset_bytes += 32)
        load_as_nz(slab, matrix_.at(row + done, col), 1, cols, 0, stored_rows);
    } else {
      load_as_nz(slab, matrix_.at(row, col), rows, cols, matrix_.pitch, stored_rows);
    }
  }

  const Product& product_;
  const Buffers& buffers_;
  const Word depth_;
  const bool is_a_;
  const Matrix& matrix_;
  SlabContents& contents_;
  Turns turns_{PIPE_MTE2, PIPE_MTE1};
  Word slot_ = -1;  // the one that MTE1 is reading
};

}  // namespace npuviz::matmul
