# Allocations that fail. The program takes the place of glibc's allocator, as a sanitizer would.

include(CheckCXXSymbolExists)
check_cxx_symbol_exists(_dl_find_object dlfcn.h WAVEKILN_HAS_DL_FIND_OBJECT)
if(NOT WAVEKILN_HAS_DL_FIND_OBJECT OR CMAKE_CXX_FLAGS MATCHES -fsanitize)
  message(STATUS "Leaving out the driver's failing allocations: they need glibc 2.35 and no sanitizer")
  return()
endif()

set(name driver_allocation_tests)
wavekiln_add_test_program(driver_allocation wavekiln_khronos_headers "${WAVEKILN_VULKAN_LIBRARY}"
  GTest::gtest)
target_sources(${name} PRIVATE ../harness.cpp ../image/fixture.cpp ../present/fixture.cpp
  ../graphics/fixture.cpp ../graphics/picture.cpp ../graphics/pipelines.cpp)
target_compile_definitions(${name} PRIVATE WAVEKILN_GLSLANG="${WAVEKILN_GLSLANG}"
  WAVEKILN_MODULES="${modules}" WAVEKILN_MANIFEST="${manifest}")
set_source_files_properties(failures.cpp ../graphics/picture.cpp PROPERTIES COMPILE_OPTIONS -O1)
add_dependencies(${name} wavekiln_vulkan driver_test_shaders driver_graphics_shaders)
add_test(NAME driver_allocation COMMAND ${name})
