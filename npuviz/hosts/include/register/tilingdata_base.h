// A tiling struct as a host sees it. It lies in memory as the kernel's does, which ascendc/tiling.hpp defines.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstring>
// Projects rely on the vendor's header for these.
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace npuviz {

// The name of the struct that tiling data was last written as, for the debugger to show it by.
inline thread_local const char* last_tiling_struct = "";

inline void save_tiling(const char* name, const void* tiling, size_t size_bytes, void* target, size_t capacity_bytes) {
  if (target == nullptr || capacity_bytes < size_bytes) {
    std::fprintf(stderr, "SaveToBuffer saves nothing: %s takes %zu bytes, and the buffer has %zu\n", name, size_bytes,
                 target ? capacity_bytes : 0);
    return;
  }
  last_tiling_struct = name;
  std::memcpy(target, tiling, size_bytes);
}

}  // namespace npuviz

namespace optiling {}

// The host half of a file with kernels has seen the kernels' forms of these.
#undef BEGIN_TILING_DATA_DEF
#undef TILING_DATA_FIELD_DEF
#undef TILING_DATA_FIELD_DEF_ARR
#undef TILING_DATA_FIELD_DEF_STRUCT
#undef END_TILING_DATA_DEF
#undef REGISTER_TILING_DATA_CLASS

#define BEGIN_TILING_DATA_DEF(Name)                                             \
  struct Name {                                                                 \
    size_t GetDataSize() const { return sizeof *this; }                         \
    void SaveToBuffer(void* pdata, size_t capacity) const {                     \
      ::npuviz::save_tiling(#Name, this, sizeof *this, pdata, capacity);        \
    }                                                                           \
    __attribute__((unavailable("npuviz does not model it"))) void SetDataPtr(void*);

#define TILING_DATA_FIELD_DEF(Type, name)                     \
  Type name = {};                                             \
  void set_##name(Type npuviz_value) { name = npuviz_value; } \
  Type get_##name() const { return name; }

#define TILING_DATA_FIELD_DEF_ARR(Type, count, name)                                             \
  Type name[count] = {};                                                                         \
  void set_##name(const Type* npuviz_values) { std::memmove(name, npuviz_values, sizeof name); } \
  Type* get_##name() const { return const_cast<Type*>(name); }

#define TILING_DATA_FIELD_DEF_STRUCT(Type, name) alignas(8) Type name;

#define END_TILING_DATA_DEF };

// frontends/cpp/operator_project.py reads this from the text.
#define REGISTER_TILING_DATA_CLASS(Operator, Name)
