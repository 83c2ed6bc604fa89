# Our bisheng tells kernels from host code by itself, and makes the aclrtlaunch headers. So it builds all the C++.
set(CMAKE_CXX_COMPILER "$ENV{ASCEND_HOME_PATH}/bin/bisheng")
include(GNUInstallDirs)
