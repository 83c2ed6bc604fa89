// The tiling structs of the high-level calls as plain structs. They are the very ones that kernels have.
#pragma once

#include "../../../frontends/cpp/include/ascendc/cube_tiling.hpp"
#include "../../../frontends/cpp/include/ascendc/high_level/tilings.hpp"
