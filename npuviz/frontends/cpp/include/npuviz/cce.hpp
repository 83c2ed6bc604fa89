// The intrinsics that the vendor's compiler provides with no include. What each does is in npuviz/isa/cce.
#pragma once

#include "cce/atomics.hpp"
#include "cce/control_register.hpp"
#include "cce/dma.hpp"
#include "cce/fill.hpp"
#include "cce/fixpipe.hpp"
#include "cce/fractals.hpp"
#include "cce/mad.hpp"
#include "cce/mask.hpp"
#include "cce/vector.hpp"

// In a namespace of their own, they give way to a kernel that has one of their names.
using namespace npuviz::intrinsics;
