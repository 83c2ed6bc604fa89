// npuviz's own implementation of PTO's interface: the same names and signatures, recorded instead of executed.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "../npuviz/builtins.hpp"
#include "../npuviz/control.hpp"
#include "../npuviz/fifo.hpp"
#include "../npuviz/matrix.hpp"
#include "../npuviz/older_forms.hpp"
#include "../npuviz/typed_pipe.hpp"
#include "../npuviz/vector.hpp"

#define AICORE
#define PTO_INLINE inline
#define PTO_INST inline
#define PTO_INTERNAL inline
#define OP_NAME(Name)
#define OP_TYPE(Name)
#define PTO_CPU_ASSERT(...) ((void)0)
// As in a release build. The instructions' own limits are checked by the engine.
#define PTO_ASSERT(...) ((void)0)
#define PTO_STATIC_ASSERT(...) static_assert(__VA_ARGS__)
