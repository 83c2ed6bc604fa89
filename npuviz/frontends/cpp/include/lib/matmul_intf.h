// Kernels include this for the basics of Ascend C. Its matmul library is not here.
#pragma once
#include "../kernel_operator.h"
