// The registers of isa/cce/vector/registers.py.
#pragma once

#include "operands.hpp"

namespace npuviz {

inline int64_t read_register(const char* intrinsic) {
  npuviz_vector_work();
  return npuviz_is_cube() ? 0 : ask<int64_t>(intrinsic);
}

}  // namespace npuviz

namespace npuviz::intrinsics {

inline int64_t get_acc_val() { return read_register("get_acc_val"); }
inline int64_t get_max_min_cnt() { return read_register("get_max_min_cnt"); }
inline int64_t get_rsvd_cnt() { return read_register("get_rsvd_cnt"); }
inline int64_t get_vms4_sr() { return read_register("get_vms4_sr"); }

inline void set_cmpmask(const InUb& src) { issue("set_cmpmask", src); }
inline void get_cmpmask(const InUb& dst) { issue("get_cmpmask", dst); }

}  // namespace npuviz::intrinsics
