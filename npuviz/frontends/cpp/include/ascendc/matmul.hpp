// Matmul, the high-level API. Only a file that includes one of the vendor's headers for it gets this, so that other
// kernels compile no slower and keep its names for themselves.
#pragma once

#include "matmul/classes.hpp"
#include "matmul/registration.hpp"
