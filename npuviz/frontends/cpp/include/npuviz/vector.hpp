// The instructions of npuviz/isa/vector.
#pragma once

#include "vector/elementwise.hpp"
#include "vector/indexing.hpp"
#include "vector/reduce.hpp"
#include "vector/shape.hpp"
