// What the vendor's build generates as aclrtlaunch_NAME.h. The kernel is found by its name when it is launched.
#pragma once

#include <type_traits>

#include "../acl/acl.h"
#include "host_api.h"

namespace npuviz {

template <typename T>
void put_argument(const T& value) {
  if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>) {
    const void* pointer = value;
    npuvizArgument(NPUVIZ_UNSIGNED, &pointer, sizeof pointer);
  } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    const int64_t number = static_cast<int64_t>(value);
    npuvizArgument(std::is_unsigned_v<T> ? NPUVIZ_UNSIGNED : NPUVIZ_SIGNED, &number, sizeof number);
  } else if constexpr (std::is_floating_point_v<T>) {
    const double number = value;
    npuvizArgument(NPUVIZ_REAL, &number, sizeof number);
  } else {
    npuvizArgument(NPUVIZ_BYTES, &value, sizeof value);
  }
}

struct KernelNamed {
  const char* name;

  template <typename... Arguments>
  uint32_t operator()(uint32_t block_dim, aclrtStream stream, Arguments... arguments) const {
    npuvizConfigure(block_dim, stream);
    (put_argument(arguments), ...);
    return npuvizLaunchByName(name);
  }
};

}  // namespace npuviz

#define ACLRT_LAUNCH_KERNEL(kernel) ::npuviz::KernelNamed{#kernel}
