# CMake reads this copy on every later run, when it no longer looks for the compiler.
file(WRITE "${CMAKE_PLATFORM_INFO_DIR}/CMakeASCCompiler.cmake" [[
set(CMAKE_ASC_COMPILER "$ENV{ASCEND_HOME_PATH}/bin/bisheng")
set(CMAKE_ASC_COMPILER_ENV_VAR ASC)
set(CMAKE_ASC_COMPILER_LOADED 1)
set(CMAKE_ASC_SOURCE_FILE_EXTENSIONS asc)
set(CMAKE_ASC_OUTPUT_EXTENSION .o)
set(CMAKE_ASC_LINKER_PREFERENCE 40)
set(CMAKE_ASC_LINKER_PREFERENCE_PROPAGATES 1)
]])
include("${CMAKE_PLATFORM_INFO_DIR}/CMakeASCCompiler.cmake")
find_program(CMAKE_AR ar)
