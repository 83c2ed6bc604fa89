// In a mixed kernel, the cube core does what its vector cores ask, in the order in which their requests arrive.
#pragma once

#include "cube.hpp"

namespace npuviz::matmul {

struct Request {
  Job job;
  Word caller;  // stands for the line that asks. decode.py adds it
};

// Like the vendor's, a request goes out on MTE3, and so follows the core's earlier stores.
inline void send_request(const Job& job) {
  npuviz_begin("matmul request");
  put_all(reinterpret_cast<const Word(&)[sizeof job / sizeof(Word)]>(job));
  npuviz_end();
}

// Makes the steps go by the vector core's line and call.
struct ActingFor : CallingOurOwn {
  explicit ActingFor(const Request& request) : CallingOurOwn(request.job.call) { npuviz_act_for(request.caller); }
  ~ActingFor() { npuviz_act_for(-1); }
};

// A block is made only when it is asked for. Until then nothing tells a vector core that it has been, and this way
// no core or object holds L0C while another wants it.
class PendingBlocks {
 public:
  void add(const Request& request) {
    if (!request.job.adds_to_held) drop_those_of(request.job);
    if (count_ == CAPACITY) npuviz_refuse("more than 256 calls of `Iterate` that wait for their `GetTensorC`");
    requests_[count_++] = request;
  }
  void make_those_of(const Job& job) {
    for (Word i = 0; i < count_; ++i) {
      if (!is_of(requests_[i], job)) continue;
      const ActingFor acting(requests_[i]);
      make_block(requests_[i].job);
    }
    drop_those_of(job);
  }

 private:
  static bool is_of(const Request& request, const Job& job) {
    return request.job.asker == job.asker && request.job.object == job.object;
  }
  void drop_those_of(const Job& job) {
    Word kept = 0;
    for (Word i = 0; i < count_; ++i)
      if (!is_of(requests_[i], job)) requests_[kept++] = requests_[i];
    count_ = kept;
  }

  static constexpr Word CAPACITY = 256;
  Request requests_[CAPACITY];
  Word count_;
};
inline PendingBlocks pending_blocks;

inline void carry_out(const Request& request) {
  const Job& job = request.job;
  if (job.task == ONE_BLOCK) return pending_blocks.add(request);
  if (job.task == STORE_BLOCK) pending_blocks.make_those_of(job);
  const ActingFor acting(request);
  if (job.is_for_both) issue("wait_flag_dev", BOTH_READY_FLAG);
  if (job.task == WHOLE_PRODUCT) make_whole_product(job);
  if (job.task == STORE_BLOCK) store_block(job);
  if (job.reply == AT_END) send_reply(job);
}

inline Request next_request() {
  const CallingOurOwn as("REGIST_MATMUL_OBJ");
  return ask<Request>("matmul next request");
}

// A kernel may register several times in turn, and one vector core may be a registration ahead of the other.
inline Word registrations_served = 0, sign_offs[2] = {};

inline void serve() {
  ++registrations_served;
  while (smaller(sign_offs[0], sign_offs[1]) < registrations_served) {
    const Request request = next_request();
    if (request.job.task != SIGN_OFF) carry_out(request);
    else if (request.job.vector_cores == 1) sign_offs[1] = ++sign_offs[0];
    else ++sign_offs[request.job.asker];
  }
}

}  // namespace npuviz::matmul
