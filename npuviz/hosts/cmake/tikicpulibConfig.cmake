# find_package(tikicpulib): the vendor's CPU simulator, with a target for the chip that the project has chosen.
include("${CMAKE_CURRENT_LIST_DIR}/use_bisheng.cmake")

foreach(chip IN ITEMS ${SOC_VERSION} ${ASCEND_PRODUCT_TYPE} ${product_type})
  if(NOT TARGET tikicpulib::${chip})
    add_library(tikicpulib::${chip} INTERFACE IMPORTED GLOBAL)
    target_compile_definitions(tikicpulib::${chip} INTERFACE ASCENDC_CPU_DEBUG=1 __CCE_KT_TEST__=1)
    target_compile_options(tikicpulib::${chip} INTERFACE --npu-soc=${chip})
  endif()
endforeach()
