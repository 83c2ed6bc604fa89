// Precompiled, and put before every kernel.
#pragma once

#include "../pto/pto-inst.hpp"
#include "entry.hpp"
