#pragma once
#include "../../../../npuviz/custom_sync.hpp"
