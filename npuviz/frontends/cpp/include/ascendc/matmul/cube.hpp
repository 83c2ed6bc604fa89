// The cube core's work on a product. The steps are npuviz's own: the vendor's differ with the configuration.
#pragma once

#include <initializer_list>

#include "slabs.hpp"

namespace npuviz::matmul {

// Adds up blocks of C in L0C.
class Multiplier {
 public:
  Multiplier(const Product& product, const Plan& plan)
      : product_(product), plan_(plan), a_(product, plan.a_slabs, plan.a_depth), b_(product, plan.b_slabs, plan.b_depth) {
    announce({plan.a_slabs, plan.b_slabs, plan.a_blocks, plan.b_blocks});
  }

  void multiply(const Block& block, const Local& sum, bool adds_to_sum) {
    // With fewer fractals than this, a product can begin before the one before it has ended.
    constexpr Word CHAINING_FRACTALS = 10;
    const bool needs_barriers = divided_up(block.rows, FRACTAL) * divided_up(block.cols, FRACTAL) < CHAINING_FRACTALS;
    const Word end = block.first_k + block.depth;
    for (Word k = block.first_k; k < end; k += product_.base_k) {
      const Word depth = smaller(product_.base_k, end - k), slot = products_++ % plan_.a_blocks.count;
      const bool is_first = k == block.first_k && !adds_to_sum, takes_bias = is_first && k == 0 && product_.has_bias;
      a_.reach(block.row, block.rows, k);
      b_.reach(block.col, block.cols, k);
      if (takes_bias) load_bias(block);
      operands_.take(slot);
      a_.move_to(plan_.a_blocks[slot], block.rows, k, depth);
      b_.move_to(plan_.b_blocks[slot], block.cols, k, depth);
      operands_.pass_on();
      if (needs_barriers || (adds_to_sum && k == block.first_k)) pipe_barrier(PIPE_M);
      npuviz_begin("mad");
      put(sum), put(plan_.a_blocks[slot]), put(plan_.b_blocks[slot]);
      // The cube would take a single row for a plain vector, so the zeros below it are multiplied too.
      put_all({block.rows == 1 ? FRACTAL : block.rows, depth, block.cols, 0, false, is_first && !takes_bias,
               product_.tf32_rounding});
      if (takes_bias) put(Keyword{"bias", plan_.bias_table[0]});
      npuviz_end();
      operands_.give_back(slot);
      if (takes_bias) bias_table_.give_back(0);
    }
  }

  // Gives each buffer its card.
  static void announce(std::initializer_list<Buffers> all) {
    for (const Buffers& buffers : all)
      for (Word slot = 0; slot < buffers.count; ++slot) issue("InitBuffer", buffers[slot]);
  }

 private:
  void load_bias(const Block& block) {
    announce({plan_.bias_row, plan_.bias_table});
    bias_row_.take(0);
    load_as_nz(plan_.bias_row[0], product_.bias.after(block.col), 1, block.cols, 0, 1);
    bias_row_.pass_on();
    bias_table_.take(0);
    issue("matmul bias load", plan_.bias_table[0], plan_.bias_row[0], block.cols);
    bias_row_.give_back(0);
  }

  const Product& product_;
  const Plan& plan_;
  Slabs a_, b_;
  Turns operands_{PIPE_MTE1, PIPE_M}, bias_row_{PIPE_MTE2, PIPE_MTE1}, bias_table_{PIPE_MTE1, PIPE_M};
  Word products_ = 0;
};

// Stores blocks of C from L0C.
class Storer {
 public:
  Storer(const Output& output, const Plan& plan) : output_(output), plan_(plan) {}

  Local take_sum(Word slot) {
    sums_.take(slot);
    return plan_.c_blocks[slot];
  }

  // `skipped` counts the elements before a sequential block.
  void store(const Block& block, Word slot, Word skipped) {
    const Matrix c = output_.is_sequential ? output_.matrix_of(block) : output_.c;
    const Global target = output_.is_sequential ? c.start.after(skipped) : c.at(block.row, block.col);
    const bool splits = c.nz_width == FRACTAL / 2;
    const Word stored_rows = rounded_up(block.rows, FRACTAL);
    const ResultMove move{.cols = c.nz_width ? rounded_up(block.cols, smaller(c.nz_width, FRACTAL)) : block.cols,
                          .rows = splits ? stored_rows : block.rows,
                          .dst_stride = c.nz_width ? target.element.bytes(c.pitch * c.nz_width) / 32 : c.pitch,
                          .src_stride = stored_rows,
                          .mode = output_.quant_mode,
                          .splits = splits,
                          .to_rows = !c.nz_width};
    if (output_.scales_pointer) load_scales(block);
    sums_.pass_on();
    matrix_series = {1, 0, 0};
    quant_word = output_.quant_word;
    if (output_.atomic) set_atomic(target.element);
    npuviz_begin("copy_matrix_cc_to_gm");
    put(target), put(plan_.c_blocks[slot]), put(move);
    if (output_.scales_pointer) put(Keyword{"workspace", plan_.scales[0]});
    npuviz_end();
    if (output_.atomic) set_atomic_none();
    if (output_.scales_pointer) scales_.give_back(0);
    sums_.give_back(slot);
  }

 private:
  void set_atomic(const Element& element) const {
    atomic_operation = AtomicOperation(output_.atomic);
    if (element.is_integer()) atomic_element = element.bits == 8 ? ATOMIC_S8 : ATOMIC_S32;
    else atomic_element = element.bits == 32 ? ATOMIC_F32 : element.name[0] == 'b' ? ATOMIC_BF16 : ATOMIC_F16;
  }

  // The conversion to NZ takes no 64-bit elements, so the words go as their halves.
  void load_scales(const Block& block) {
    Multiplier::announce({plan_.scales});
    const Global halves{element_of<uint32_t>, output_.scales_pointer};
    scales_.take(0);
    load_as_nz({halves.element, plan_.scales[0].buffer}, halves.after(2 * block.col), 1, 2 * block.cols, 0, 1);
    scales_.pass_on();
  }

  const Output& output_;
  const Plan& plan_;
  Turns sums_{PIPE_M, PIPE_FIX}, scales_{PIPE_MTE2, PIPE_FIX};
};

inline void send_reply(const Job& job) {
  for (Word core = 0; core < job.vector_cores; ++core)
    if (core == job.asker || job.is_for_both) issue("matmul reply", core, job.reply_flag());
}

inline void make_whole_product(const Job& job) {
  const Product& product = job.product;
  const Plan plan(product);
  Multiplier::announce({plan.c_blocks});
  Multiplier multiplier(product, plan);
  Storer storer(job.output, plan);
  const Word count = product.block_count();
  for (Word index = 0; index < count; ++index) {
    const Word slot = index % plan.c_blocks.count;
    multiplier.multiply(product.block(index), storer.take_sum(slot), false);
    storer.store(product.block(index), slot, index * product.base_m * product.base_n);
    if (job.reply == BY_BLOCK && (index < MOST_REPLIES - 1 || index == count - 1)) send_reply(job);
  }
}

// The block stays in L0C: in `sum`, or else in the first of the product's own buffers.
inline void make_block(const Job& job, const Local* sum = nullptr) {
  const Plan plan(job.product);
  if (!sum) Multiplier::announce({plan.c_blocks});
  Multiplier(job.product, plan).multiply(job.product.block(job.block), sum ? *sum : plan.c_blocks[0], job.adds_to_held);
}

inline void store_block(const Job& job) {
  const Plan plan(job.product);
  Storer(job.output, plan).store(job.product.block(job.block), 0, 0);
}

}  // namespace npuviz::matmul
