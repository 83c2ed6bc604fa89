// Precompiled, and put before every kernel that includes a header of Ascend C's.
#pragma once

#include "prelude.hpp"

#include "../ascendc/unmodelled.hpp"
#include "../kernel_operator.h"
