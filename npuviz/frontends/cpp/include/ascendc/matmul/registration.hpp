// REGIST_MATMUL_OBJ, which sorts out which kind of core goes on with the kernel's code.
#pragma once

#include "client.hpp"

namespace npuviz::matmul {

inline void register_each(Word, Word) {}
inline void register_each(Word object, Word, Client& client) { client.npuviz_register(object, nullptr); }
template <typename... Rest>
void register_each(Word object, Word step, Client& client, const TCubeTiling* tiling, Rest&&... rest) {
  client.npuviz_register(object, tiling);
  register_each(object + step, step, rest...);
}

// With ASCENDC_CUBE_ONLY, the cube core runs the kernel and the vector cores leave it.
struct CubeOnly {
  template <typename... Objects>
  explicit CubeOnly(const AscendC::TPipe*, const void*, Objects&&... objects) {
    const CallingOurOwn as("REGIST_MATMUL_OBJ");
    npuviz_cube_work();
    if (npuviz_is_cube()) register_each(-1, 0, objects...);
  }
  bool leaves() const { return !npuviz_is_cube(); }
};

// Otherwise the cube core serves the vector cores until each has left the scope in which it registered.
struct Served {
  template <typename... Objects>
  explicit Served(const AscendC::TPipe*, const void* workspace, Objects&&... objects) {
    static_assert(sizeof...(Objects) <= 8, "REGIST_MATMUL_OBJ takes at most 4 objects, each followed by its tiling");
    npuviz_cross_core_work();
    issue("matmul registration");
    if (npuviz_is_cube()) {
      serve();
      return;
    }
    const CallingOurOwn as("REGIST_MATMUL_OBJ");
    if (!workspace) fault("no system workspace");
    ++open_registrations;
    register_each(0, 1, objects...);
  }
  ~Served() {
    if (npuviz_is_cube()) return;
    const CallingOurOwn as("REGIST_MATMUL_OBJ");
    --open_registrations;
    send_request({.task = SIGN_OFF, .asker = npuviz_subblock_quietly(), .vector_cores = get_subblockdim()});
  }
  bool leaves() const { return npuviz_is_cube(); }
};

}  // namespace npuviz::matmul

// A kernel defines ASCENDC_CUBE_ONLY after this header has been read, so it is looked at where the macro is used: a
// name that is no macro expands to itself.
#define NPUVIZ_AS_TEXT(...) #__VA_ARGS__
#define NPUVIZ_IS_DEFINED(name) (sizeof NPUVIZ_AS_TEXT(name) != sizeof #name)

#define NPUVIZ_REGISTER(name, ...)                                                                                   \
  const std::conditional_t<NPUVIZ_IS_DEFINED(ASCENDC_CUBE_ONLY), ::npuviz::matmul::CubeOnly, ::npuviz::matmul::Served> \
      name(__VA_ARGS__);                                                                                             \
  if (name.leaves()) {                                                                                               \
    return;                                                                                                          \
  }
#define NPUVIZ_REGISTER_NUMBERED(number, ...) NPUVIZ_REGISTER(npuviz_registration_##number, __VA_ARGS__)
#define NPUVIZ_REGISTER_EXPANDED(number, ...) NPUVIZ_REGISTER_NUMBERED(number, __VA_ARGS__)

#define REGIST_MATMUL_OBJ(...) NPUVIZ_REGISTER_EXPANDED(__COUNTER__, __VA_ARGS__)
#define REGIST_MATMUL_OBJ_STATIC REGIST_MATMUL_OBJ
#define REGIST_CUBE_OBJ REGIST_MATMUL_OBJ
