// The high-level API, but for Matmul. What each call does is in npuviz/isa/ascendc.
#pragma once

#include "high_level/activations.hpp"
#include "high_level/filters.hpp"
#include "high_level/maths.hpp"
#include "high_level/norms.hpp"
#include "high_level/quantize.hpp"
#include "high_level/rearrange.hpp"
#include "high_level/reduce.hpp"
#include "high_level/sequences.hpp"
#include "high_level/softmax.hpp"
#include "high_level/softmax_flash.hpp"
#include "high_level/sort.hpp"
#include "high_level/transpose.hpp"
#include "high_level/welford.hpp"
