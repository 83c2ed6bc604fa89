// The instructions of npuviz/isa/matrix.
#pragma once

#include "matrix/conv.hpp"
#include "matrix/cube.hpp"
#include "matrix/fixpipe.hpp"
#include "matrix/move.hpp"
#include "matrix/scales.hpp"
#include "matrix/transfer.hpp"
#include "matrix/view.hpp"
