// Where a product's buffers lie on the cube core, and the flags by which two pipes take turns at them.
#pragma once

#include "../pipe.hpp"
#include "job.hpp"

namespace npuviz::matmul {

// In the order of _OWN_BUFFERS in operands.py.
enum Role : Word { A_SLAB, B_SLAB, A_BLOCK, B_BLOCK, C_BLOCK, BIAS_ROW, BIAS_TABLE, SCALES };

struct Local {
  Element element;
  Buffer buffer;
  Word offset_bytes = 0;

  void npuviz_put() const {
    OnChipFields fields{.address = buffer.start + offset_bytes, .buffer = buffer};
    __builtin_memcpy(fields.dtype, element.name, sizeof fields.dtype);
    npuviz_on_chip(&fields);
  }
};

// One buffer, or two that lie end to end.
struct Buffers {
  Role role;
  Element element;
  Memory memory;
  Word start, size_bytes, count;

  Word end() const { return start + count * size_bytes; }
  Local operator[](Word slot) const {
    return {element, {memory, start + slot * size_bytes, size_bytes, {OWN_BUFFER, role}, count > 1 ? slot : -1}};
  }
};

// The filler writes a slot and passes it on. The reader gives it back, and the filler waits for that to take it again.
class Turns {
 public:
  Turns(pipe_t filler, pipe_t reader) : filler_(filler), reader_(reader) {}
  // No flag outlives a job, so the next may lay its buffers out in another way.
  ~Turns() {
    take(0);
    take(1);
  }

  void take(Word slot) {
    if (events_[slot] < 0) return;
    wait_flag(reader_, filler_, events_[slot]);
    npuviz_release_event(reader_, filler_, events_[slot]);
    events_[slot] = -1;
  }
  void pass_on() const {
    const Word event = npuviz_event(filler_, reader_, false);
    set_flag(filler_, reader_, event);
    wait_flag(filler_, reader_, event);
  }
  void give_back(Word slot) {
    events_[slot] = npuviz_event(reader_, filler_, true);
    set_flag(reader_, filler_, events_[slot]);
  }

 private:
  pipe_t filler_, reader_;
  Word events_[2] = {-1, -1};
};

// A product works in what the kernel's TPipe has not given out.
struct Plan {
  Buffers a_slabs, b_slabs, a_blocks, b_blocks, c_blocks, bias_row, bias_table, scales;
  Word a_depth, b_depth;  // of a slab, along K

  explicit Plan(const Product& product) {
    lay_out_l0(product);
    const Word along_k = divided_up(product.k, product.base_k);
    Word a_step = smaller(product.step_ka, along_k), b_step = smaller(product.step_kb, along_k);
    while (!lay_out_l1(product, a_step, b_step)) {
      if (a_step == 1 && b_step == 1) npuviz_refuse("a `Matmul` that the kernel's own buffers leave no room for in L1");
      a_step = divided_up(a_step, 2), b_step = divided_up(b_step, 2);
    }
  }

 private:
  static Buffers fitted(Role role, Element element, Memory memory, Word start, Word elements, Word wanted) {
    const Word size_bytes = element.bytes(elements);
    const bool fits = start + wanted * size_bytes <= npuviz_pipe_pool(memory)->end;
    return {role, element, memory, start, size_bytes, fits ? wanted : 1};
  }

  void lay_out_l0(const Product& product) {
    const Element element = product.a.start.element;
    const Element sum = element.is_integer() ? element_of<int32_t> : element_of<float>;
    const Word rows = rounded_up(product.base_m, FRACTAL), cols = rounded_up(product.base_n, FRACTAL);
    const Word depth = rounded_up(product.base_k, element.per_block());
    a_blocks = fitted(A_BLOCK, element, L0A, 0, rows * depth, product.operand_buffers);
    b_blocks = fitted(B_BLOCK, product.b.start.element, L0B, 0, depth * cols, a_blocks.count);
    a_blocks.count = b_blocks.count;
    c_blocks = fitted(C_BLOCK, sum, L0C, rounded_up(npuviz_pipe_pool(L0C)->next, 1024), rows * cols, product.c_buffers);
    bias_table = fitted(BIAS_TABLE, sum, BIAS, 0, cols, 1);
  }

  static Word slab_bytes(const Element& element, Word rows, Word cols) {
    return element.bytes(rounded_up(rows, FRACTAL) * rounded_up(cols, element.per_block()));
  }

  bool lay_out_l1(const Product& product, Word a_step, Word b_step) {
    const Element a = product.a.start.element, b = product.b.start.element;
    const Word m = product.base_m, n = product.base_n, cols = rounded_up(n, FRACTAL);
    a_depth = a_step * product.base_k, b_depth = b_step * product.base_k;
    const Word a_bytes = product.a.is_transposed ? slab_bytes(a, a_depth, m) : slab_bytes(a, m, a_depth);
    const Word b_bytes = product.b.is_transposed ? slab_bytes(b, n, b_depth) : slab_bytes(b, b_depth, n);
    a_slabs = {A_SLAB, a, L1, npuviz_pipe_pool(L1)->next, a_bytes, product.a_slabs};
    b_slabs = {B_SLAB, b, L1, a_slabs.end(), b_bytes, product.b_slabs};
    bias_row = {BIAS_ROW, product.bias.element, L1, b_slabs.end(), rounded_up(product.bias.element.bytes(cols), 32), 1};
    scales = {SCALES, element_of<uint64_t>, L1, bias_row.end(), 8 * cols, 1};
    return scales.end() <= npuviz_pipe_pool(L1)->end;
  }
};

}  // namespace npuviz::matmul
