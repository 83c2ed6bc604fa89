// The basic vector API.
#pragma once

#include "vector/compare.hpp"
#include "vector/constants.hpp"
#include "vector/convert.hpp"
#include "vector/elementwise.hpp"
#include "vector/fill.hpp"
#include "vector/gather.hpp"
#include "vector/interpolate.hpp"
#include "vector/mask.hpp"
#include "vector/operators.hpp"
#include "vector/reduce.hpp"
#include "vector/sort.hpp"
#include "vector/transpose.hpp"
