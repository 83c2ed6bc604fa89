// The host's side of Ascend C's high-level calls: their tilings, and the sizes of their temporary space.
#pragma once

// Projects rely on the vendor's header for these.
#include <algorithm>
#include <cmath>
#include <iostream>

#include "high_level/layouts.h"
#include "high_level/maths.h"
#include "high_level/norms.h"
#include "high_level/reductions.h"
#include "high_level/softmax.h"
#include "matmul/tilers.h"
