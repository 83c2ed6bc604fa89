# find_package(ASC): makes Ascend C a language of CMake's, by the three files beside this one.
list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}")
link_directories("$ENV{ASCEND_HOME_PATH}/lib64")
include_directories("$ENV{ASCEND_HOME_PATH}/include")
