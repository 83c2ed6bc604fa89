// The vector intrinsics of isa/cce/vector/. Their fields are wide here, so that one which does not fit can be reported.
#pragma once

#include "vector/compare.hpp"
#include "vector/convert.hpp"
#include "vector/elementwise.hpp"
#include "vector/rearrange.hpp"
#include "vector/reduce.hpp"
#include "vector/registers.hpp"
