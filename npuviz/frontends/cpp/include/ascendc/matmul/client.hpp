// The calls that make products. A vector core sends them to its cube core, and a cube core does them itself.
#pragma once

#include "batches.hpp"
#include "server.hpp"

namespace npuviz::matmul {

inline Word open_registrations = 0;

class Client : public Settings {
 public:
  void Init(const TCubeTiling* cubeTiling, AscendC::TPipe* = nullptr) {
    const CallingOurOwn as("Init");
    npuviz_cube_work();
    take_tiling(cubeTiling);
  }
  // A job frees its buffers when it ends, so this has only the iteration to end.
  void End() { next_block_ = 0; }
  void WaitIterateAll() { wait_as_promised("WaitIterateAll"); }
  void WaitIterateBatch() { wait_as_promised("WaitIterateBatch"); }
  void WaitGetTensorC() {
    const CallingOurOwn as("WaitGetTensorC");
    hand_over(AscendC::HardEvent::MTE2_V);
  }
  void SetBatchNum(int32_t batchA, int32_t batchB) { batch_.a_count = batchA, batch_.b_count = batchB; }

  // `object` is its place among those that a cube core serves, or -1 where the cube core runs the kernel's own code.
  void npuviz_register(Word object, const TCubeTiling* tiling) {
    object_ = object;
    take_tiling(tiling);
    if (is_served() && config().enableMixDualMaster) npuviz_refuse("a mixed kernel with `enableMixDualMaster`");
  }

 protected:
  using Settings::Settings;

  bool is_served() const { return object_ >= 0; }
  void set_workspace(Word pointer) { workspace_ = pointer; }

  void iterate_all(Word pointer, Word atomic, bool is_sequential, bool waits, bool promises, bool is_fake) {
    const CallingOurOwn as("IterateAll");
    Job job = new_job("IterateAll", waits || promises ? AT_END : NO_REPLY);
    job.is_for_both = is_served() && types().a.is_shared && types().b.is_shared && job.vector_cores > 1;
    const bool asks = !job.is_for_both || job.asker == 0;
    if (asks && !is_fake) prepare_whole(job, pointer, atomic, is_sequential);
    if (asks) submit(job);
    if (job.is_for_both) issue("cross-core set", PIPE_MTE3, 2, BOTH_READY_FLAG);
    await_or_promise(job, waits);
  }

  void iterate_all(const Tensor& target, Word atomic) {
    const CallingOurOwn as("IterateAll");
    const Word room = result_room(target);
    iterate_all(room, atomic, false, true, false, false);
    fetch(target, room, output_to(room, 0, false).c.extent(tiling_.singleCoreM, tiling_.singleCoreN), true);
  }

  // `sum` is the kernel's own tensor in L0C, if it gives one.
  bool iterate(bool adds, bool is_sync, const Tensor* sum = nullptr) {
    const CallingOurOwn as("Iterate");
    if (next_block_ > 0 && next_block_ >= block_count_) return false;
    if (next_block_ == 0 && !begin_iteration(adds, is_sync || !is_served())) return false;
    const Word block = next_block_++;
    if (is_async_) return true;
    if (adds && !sum && !holds_block()) npuviz_refuse("a partial sum with no earlier `Iterate` whose block is in L0C");
    held_.task = ONE_BLOCK, held_.block = block, held_.adds_to_held = adds;
    held_since_ = adds ? smaller(held_since_, oldest_staged()) : oldest_staged();
    if (!sum) {
      has_held_ = true;
      submit(held_);
    } else if (is_served()) {
      npuviz_refuse("`Iterate` into a tensor in CO1 from a vector core");
    } else if (npuviz_is_cube()) {
      const Local own{sum->element, sum->place.buffer, sum->place.address - sum->place.buffer.start};
      hand_over(AscendC::HardEvent::M_MTE1);
      make_block(held_, &own);
    }
    return true;
  }

  // Says whether there was a block to store.
  bool store_held(Word pointer, Word atomic, bool is_sequential, bool waits) {
    const CallingOurOwn as("GetTensorC");
    if (is_async_) npuviz_refuse("`GetTensorC` to global memory after an asynchronous `Iterate`");
    if (!has_held_) return fault("nothing to get"), false;
    if (!holds_block()) npuviz_refuse("a cube core that uses another `Matmul` between `Iterate` and `GetTensorC`");
    has_held_ = false;
    if (!has_conversion()) return false;
    insist_still_staged(held_since_);
    Job job = new_job("GetTensorC", waits ? AT_END : NO_REPLY);
    job.task = STORE_BLOCK, job.product = held_.product, job.block = held_.block;
    job.output = output_to(pointer, atomic, is_sequential);
    submit(job);
    await_or_promise(job, waits);
    return true;
  }

  void get_block(const Tensor& target, Word atomic, bool is_sequential) {
    const CallingOurOwn as("GetTensorC");
    if (is_async_) return get_cached_block(target, true);
    const Word room = result_room(target);
    if (!store_held(room, atomic, is_sequential, true)) return;
    const Block block = held_.product.block(held_.block);
    const Output output = output_to(room, 0, is_sequential);
    if (is_sequential) fetch(target, room, output.matrix_of(block).extent(block.rows, block.cols), true);
    else fetch(target, room, output.c.extent(block.row + block.rows, block.col + block.cols), false);
  }

  // Waits for the next block that an asynchronous `Iterate` leaves in the workspace, and gives its place, or 0.
  Word next_cached_block() {
    if (!is_async_ || fetched_ == block_count_) return fault("nothing to get"), 0;
    if (held_.task == NOTHING) return 0;
    if (fetched_ < MOST_REPLIES) issue("wait_flag_dev", held_.reply_flag());
    return held_.output.c.start.after(fetched_++ * tiling_.baseM * tiling_.baseN).pointer;
  }

  void get_cached_block(const Tensor& target, bool orders_v) {
    target.insist_in_ub();
    const Word pointer = next_cached_block();
    if (!pointer) return;
    const Block block = held_.product.block(fetched_ - 1);
    fetch_result(target, pointer, held_.output.matrix_of(block).extent(block.rows, block.cols), true);
    if (orders_v) hand_over(AscendC::HardEvent::MTE2_V);
  }

  void fetch(const Tensor& target, Word pointer, Word elements, bool spoils_rest) const {
    fetch_result(target, pointer, elements, spoils_rest);
    hand_over(AscendC::HardEvent::MTE2_V);
  }

  struct BatchCall {
    const char* name;
    Word pointer, rounds, atomic;
    bool is_sequential, adds, waits, promises, replies_by_round;
  };

  // Gives the number of elements from the start of the results to their end.
  Word iterate_batch(const BatchCall& call) {
    const CallingOurOwn as(call.name);
    if (call.adds) npuviz_refuse("`IterateBatch` with `enPartialSum`");
    Job first = new_job(call.name, NO_REPLY);
    prepare_whole(first, call.pointer, call.atomic, call.is_sequential);
    const Batch batch(types(), tiling_, batch_, larger(first.output.row_unit, 1));
    const bool can_run = first.task == WHOLE_PRODUCT && batch.is_sound();
    Job answer = new_job(call.name, AT_END);
    Word end = call.pointer;
    for (Word round = 0; round < call.rounds; ++round) {
      for (Word index = 0; can_run && index < batch_.count(); ++index) {
        Job job = batch.job_for(first, round, index);
        job.product.serial = new_serial();
        submit(job);
        end = larger(end, job.output.c.start.after(job.output.c.extent(job.product.m, job.product.n)).pointer);
      }
      if (call.replies_by_round && (round < MOST_REPLIES - 1 || round == call.rounds - 1)) submit(answer);
    }
    if (call.waits || call.promises) {
      submit(answer);
      await_or_promise(answer, call.waits);
    }
    return (end - call.pointer) * 8 / types().c.element.bits;
  }

  void iterate_batches(BatchCall call) {
    const CallingOurOwn as(call.name);
    fetched_ = 0, rounds_ = 0;
    if (!config().isNBatch) return fault("not isNBatch");
    if (!workspace_) return fault("no workspace");
    call.pointer = workspace_;
    rounds_ = call.replies_by_round ? call.rounds : 0;
    iterate_batch(call);
  }

  // Like next_cached_block, for a round of an asynchronous IterateNBatch.
  Word next_cached_round() {
    if (fetched_ >= rounds_) return fault("nothing to get"), 0;
    if (fetched_ < MOST_REPLIES) issue("wait_flag_dev", new_job("", NO_REPLY).reply_flag());
    return Global{types().c.element, workspace_}.after(fetched_++ * round_size()).pointer;
  }
  Word round_size() const { return batch_.count() * tiling_.singleCoreM * tiling_.singleCoreN; }

  Word result_room(const Tensor& target) const {
    target.insist_in_ub();
    if (!is_served()) npuviz_refuse("a `Matmul` that gives its result to UB and runs on the cube core alone");
    return take_result_room();
  }

  BatchShape batch_{};

 private:
  static inline const Client* holder_of_l0c = nullptr;  // on a cube core that runs the kernel's own code

  bool holds_block() const { return has_held_ && (!npuviz_is_cube() || holder_of_l0c == this); }

  Job new_job(const char* call, Reply reply) const {
    Job job{.task = NOTHING, .reply = is_served() ? reply : NO_REPLY, .object = object_,
            .asker = npuviz_subblock_quietly(), .vector_cores = get_subblockdim()};
    for (Word i = 0; call[i]; ++i) job.call[i] = call[i];
    return job;
  }

  Product take_product(bool adds) {
    const Product product = begin_product(adds);
    insist_still_staged(oldest_staged());
    if (is_served()) use_up_bias();
    return product;
  }

  // A job that cannot be done is still sent, so that one mistake does not become a deadlock as well.
  void prepare_whole(Job& job, Word pointer, Word atomic, bool is_sequential) {
    if (!is_sound() || !has_conversion()) return;
    job.task = WHOLE_PRODUCT;
    job.product = take_product(atomic != 0);
    job.output = output_to(pointer, atomic, is_sequential);
  }

  bool begin_iteration(bool adds, bool is_sync) {
    if (config().scheduleType != ScheduleType::INNER_PRODUCT) npuviz_refuse("`Iterate` with `OUTER_PRODUCT`");
    if (types().a.layout != LayoutMode::NONE) npuviz_refuse("`Iterate` of a `Matmul` that has a batch's layout");
    if (is_served() && types().a.is_shared && types().b.is_shared) npuviz_refuse("`Iterate` with a shared A and B");
    if (!is_sound()) return false;
    is_async_ = !is_sync, fetched_ = 0;
    held_ = new_job("Iterate", is_sync ? NO_REPLY : BY_BLOCK);
    held_.product = take_product(adds);
    block_count_ = held_.product.block_count();
    if (is_sync) return true;
    if (adds) npuviz_refuse("an asynchronous `Iterate` with `enPartialSum`");
    if (!workspace_) fault("no workspace");
    if (!workspace_ || !has_conversion()) return true;
    held_.task = WHOLE_PRODUCT;
    held_.output = output_to(workspace_, 0, true);
    submit(held_);
    return true;
  }

  void submit(const Job& job) {
    if (is_served()) {
      if (!open_registrations) issue("matmul signed off");
      return send_request(job);
    }
    if (!npuviz_is_cube() || job.task == NOTHING) return;
    holder_of_l0c = job.task == ONE_BLOCK ? this : nullptr;
    // The kernel may have used L0A and L0B itself, and may be storing to the same place again.
    if (job.task != STORE_BLOCK) hand_over(AscendC::HardEvent::M_MTE1);
    if (job.task != ONE_BLOCK) pipe_barrier(PIPE_FIX);
    if (job.task == WHOLE_PRODUCT) make_whole_product(job);
    if (job.task == ONE_BLOCK) make_block(job);
    if (job.task == STORE_BLOCK) store_block(job);
  }

  void await_or_promise(const Job& job, bool waits) {
    if (job.reply == NO_REPLY) return;
    if (waits) issue("wait_flag_dev", job.reply_flag());
    else ++promised_, promised_flag_ = job.reply_flag();
  }

  void wait_as_promised(const char* call) {
    const CallingOurOwn as(call);
    if (!is_served()) return;
    if (!promised_) return fault("nothing to wait for");
    --promised_;
    issue("wait_flag_dev", promised_flag_);
  }

  Word object_ = -1, workspace_ = 0;
  Word promised_ = 0, promised_flag_ = 0;  // the replies that WaitIterateAll has yet to take
  // Of the present iteration:
  Job held_;
  Word block_count_ = 0, rounds_ = 0, fetched_ = 0, held_since_ = 0;
  bool has_held_ = false, is_async_ = false;
};

}  // namespace npuviz::matmul
