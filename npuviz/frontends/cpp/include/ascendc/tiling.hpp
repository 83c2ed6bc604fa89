// Tiling data and tiling keys. operator_project.py adds what the vendor's build generates for each operator.
#pragma once

#include "call.hpp"

namespace npuviz {

// Our own functions are not instrumented, so this asks for global memory itself, as much at a time as a load takes.
inline void read_tiling(void* target, const void* source, size_t size_bytes) {
  const Calling as("GET_TILING_DATA");
  constexpr size_t most_bytes = 4096;
  for (size_t done = 0; done < size_bytes; done += most_bytes) {
    const size_t part_bytes = min(most_bytes, size_bytes - done);
    char* part = static_cast<char*>(target) + done;
    __builtin_memcpy(part, npuviz_load(static_cast<const char*>(source) + done, part_bytes), part_bytes);
    npuviz_store(part, part_bytes);  // tells whoever watches the variable
  }
}

}  // namespace npuviz

#define GET_TILING_DATA_WITH_STRUCT(Struct, name, pointer) \
  Struct name;                                             \
  ::npuviz::read_tiling(&name, pointer, sizeof name);
#define GET_TILING_DATA(name, pointer) \
  NPUVIZ_TILING name;                  \
  ::npuviz::read_tiling(&name, pointer, sizeof name);
#define GET_TILING_DATA_MEMBER(Struct, member, name, pointer) \
  decltype(Struct::member) name;                              \
  ::npuviz::read_tiling(&name, &((Struct*)(pointer))->member, sizeof name);
#define GET_TILING_DATA_PTR_WITH_STRUCT(Struct, name, pointer) Struct* name = (Struct*)(pointer);
#define __tiling_data_ptr__

#define REGISTER_TILING_DEFAULT(Struct) using npuviz_registered_tiling = Struct
#define REGISTER_TILING_FOR_TILINGKEY(condition, Struct)
#define REGISTER_NONE_TILING

#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))
#define TILING_KEY_LIST(...) \
  [](auto... keys) { return (TILING_KEY_IS(keys) || ...); }(__VA_ARGS__)

// A struct as its host defines it. Kernels read the fields directly.
#define BEGIN_TILING_DATA_DEF(Name) struct Name {
#define TILING_DATA_FIELD_DEF(Type, name) Type name = 0;
#define TILING_DATA_FIELD_DEF_ARR(Type, count, name) Type name[count] = {};
#define TILING_DATA_FIELD_DEF_STRUCT(Type, name) alignas(8) Type name;
#define END_TILING_DATA_DEF };
#define REGISTER_TILING_DATA_CLASS(Operator, Name)

// These list the instances of a template kernel for the vendor's build. Here the entry names one.
#define ASCENDC_TPL_ARGS_DECL(...)
#define ASCENDC_TPL_SEL(...)
