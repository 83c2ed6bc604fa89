// Precompiled, and put before each file of an op_host folder. The vendor's headers for all this then count as empty.
#pragma once

// Projects rely on the vendor's headers for these.
#include <algorithm>
#include <array>
#include <climits>
#include <cmath>
#include <functional>
#include <iostream>
#include <limits>
#include <numeric>
#include <set>
#include <sstream>
#include <unordered_map>

#include "register/tilingdata_base.h"
#include "securec.h"

#include "op_def.hpp"
#include "template_keys.hpp"
#include "type_utils.hpp"
