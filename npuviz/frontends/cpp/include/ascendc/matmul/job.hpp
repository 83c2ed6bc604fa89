// What a cube core is told to do. A vector core sends a Job as plain words, so nothing here depends on a template.
#pragma once

#include "../tensors.hpp"

namespace npuviz::matmul {

constexpr Word FRACTAL = 16;

constexpr Word divided_up(Word value, Word unit) { return (value + unit - 1) / unit; }
constexpr Word rounded_up(Word value, Word unit) { return divided_up(value, unit) * unit; }
constexpr Word smaller(Word one, Word other) { return one < other ? one : other; }
constexpr Word larger(Word one, Word other) { return one > other ? one : other; }

struct Element {
  char name[8];
  Word bits;

  Word bytes(Word count) const { return (count * bits + 7) / 8; }
  Word per_block() const { return 256 / bits; }
  bool is_integer() const { return name[0] == 'i' || name[0] == 'u'; }
};
template <typename T>
constexpr Element element_of = [] {
  Element element{.bits = element_bits<T>};
  name_dtype<T>(element.name);
  return element;
}();

// A place in global memory.
struct Global {
  Element element;
  Word pointer;

  Global after(Word elements) const { return {element, pointer + elements * element.bits / 8}; }
  void npuviz_put() const {
    TensorFields fields{.pointer = pointer, .shape = {1, 1, 1, 1, 1}};
    __builtin_memcpy(fields.dtype, element.name, sizeof fields.dtype);
    npuviz_tensor(&fields);
  }
};

// Rows and columns are those of the matrix as it is stored.
struct Matrix {
  Global start;
  Word pitch;     // the elements in a row; or in NZ, the rows in a column of fractals
  Word nz_width;  // of a fractal, or 0 in ND
  Word is_transposed;

  Word offset(Word row, Word col) const {
    if (!nz_width) return row * pitch + col;
    if (col % nz_width) npuviz_refuse("a `Matmul` whose base block ends inside a fractal of an NZ matrix");
    return col * pitch + row * nz_width;
  }
  Global at(Word row, Word col) const { return start.after(offset(row, col)); }
  // Counts the elements from the start to the end of these rows and columns.
  Word extent(Word rows, Word cols) const {
    return nz_width ? offset(rows, (cols - 1) / nz_width * nz_width) : offset(rows - 1, cols);
  }
};

// A part of C, and the part of K that is added up into it.
struct Block {
  Word row, col, rows, cols, first_k, depth;
};

// One core's product of m x k by k x n, and how it is cut up.
struct Product {
  Matrix a, b;
  Global bias;
  Word has_bias;
  Word m, n, k, base_m, base_n, base_k;
  Word step_ka, step_kb;            // base blocks along K in a slab, which is what L1 is loaded with at once
  Word a_slabs, b_slabs;            // 2 for double buffering, and else 1
  Word operand_buffers, c_buffers;  // likewise, in L0A and L0B, and in L0C
  Word goes_along_n, splits_k;      // the order of the blocks, and whether each base_k gives a block of its own
  Word tf32_rounding, loads_long_rows;
  Word serial;  // the same for all the blocks of one product, whose slabs may stay in L1

  Word block_count() const { return divided_up(m, base_m) * divided_up(n, base_n) * parts_of_k(); }
  Block block(Word index) const {
    const Word first_k = index % parts_of_k() * base_k, place = index / parts_of_k();
    const Word down = divided_up(m, base_m), across = divided_up(n, base_n);
    const Word row = (goes_along_n ? place / across : place % down) * base_m;
    const Word col = (goes_along_n ? place % across : place / down) * base_n;
    return {row, col, smaller(base_m, m - row), smaller(base_n, n - col), first_k,
            splits_k ? smaller(base_k, k - first_k) : k};
  }
  Word parts_of_k() const { return splits_k ? divided_up(k, base_k) : 1; }
};

struct Output {
  Matrix c;
  Word is_sequential;  // each block is a matrix of its own, instead of lying at its place in C
  Word row_unit;       // what the rows of such a matrix are padded to, in ND
  Word atomic;         // an AtomicOperation, or 0
  Word quant_mode, quant_word, scales_pointer;

  Matrix matrix_of(const Block& block) const {
    const Word pitch = c.nz_width ? rounded_up(block.rows, FRACTAL) : rounded_up(block.cols, row_unit);
    return {c.start, pitch, c.nz_width};
  }
};

// In the order of _REQUESTS in isa/ascendc/matmul.py.
enum Task : Word { WHOLE_PRODUCT, ONE_BLOCK, STORE_BLOCK, NOTHING, SIGN_OFF };
enum Reply : Word { NO_REPLY, AT_END, BY_BLOCK };

struct Job {
  Task task;
  Product product;
  Output output;
  Word block, adds_to_held;
  Reply reply;
  Word is_for_both;               // vector cores, which share A and B and must both have come this far
  Word object, asker, vector_cores;  // the object's place in its registration, and the subblock that asks
  char call[24];

  // The vendor's ids, so that a kernel's own flags collide with them as they would on a chip.
  Word reply_flag() const { return 2 * object + (is_for_both ? 0 : asker); }
};

constexpr Word BOTH_READY_FLAG = 9;
// A flag counts only so far. The last of these replies stands for all the blocks that are left.
constexpr Word MOST_REPLIES = 14;

// isa/ascendc/matmul_faults.py has the words for each.
template <typename... Numbers>
void fault(const char* kind, Numbers... numbers) {
  npuviz_begin("matmul fault");
  npuviz_text(kind);
  (npuviz_number(SIGNED, numbers), ...);
  npuviz_end();
}

}  // namespace npuviz::matmul
