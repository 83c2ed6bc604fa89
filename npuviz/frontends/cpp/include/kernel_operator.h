// npuviz's own implementation of Ascend C for A2A3: the vendor's names and signatures, over the intrinsics of cce.hpp.
#pragma once

#include "ascendc/system.hpp"

#include "ascendc/pipe.hpp"

#include "ascendc/atomics.hpp"
#include "ascendc/data_copy.hpp"
#include "ascendc/data_copy_pad.hpp"

#include "ascendc/caches.hpp"
#include "ascendc/cross_core.hpp"
#include "ascendc/fill_global.hpp"
#include "ascendc/fixpipe.hpp"
#include "ascendc/load_data.hpp"
#include "ascendc/mmad.hpp"

#include "ascendc/vector.hpp"

#include "ascendc/high_level.hpp"
