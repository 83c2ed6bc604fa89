# The functions with which older projects build a library of kernels.
include("${CMAKE_CURRENT_LIST_DIR}/use_bisheng.cmake")

if(NOT TARGET host_intf_pub)
  add_library(host_intf_pub INTERFACE)
endif()

# The library is always a shared one. A host finds its kernels by name, so a linker would drop them from an archive.
function(ascendc_library target type)
  add_library(${target} SHARED ${ARGN})
  if(SOC_VERSION)
    target_compile_options(${target} PRIVATE --npu-soc=${SOC_VERSION})
  endif()
  install(TARGETS ${target} DESTINATION ${CMAKE_INSTALL_LIBDIR})
endfunction()

function(ascendc_compile_definitions)
  target_compile_definitions(${ARGN})
endfunction()

function(ascendc_compile_options)
  target_compile_options(${ARGN})
endfunction()

function(ascendc_include_directories)
  target_include_directories(${ARGN})
endfunction()

function(ascendc_link_libraries)
  target_link_libraries(${ARGN})
endfunction()
