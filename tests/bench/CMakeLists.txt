# The comparison with GLSL still builds, and its two sides still agree.
add_subdirectory("${PROJECT_SOURCE_DIR}/bench/glsl" glsl)

set(TOOLS "${WAVEKILN_DEPS_DIR}/vulkan-test")
include(../find_lavapipe.cmake)
if(TARGET versus_glsl AND lavapipe)
  add_test(NAME versus_glsl COMMAND versus_glsl --small)
  set_tests_properties(versus_glsl PROPERTIES ENVIRONMENT "VK_DRIVER_FILES=${lavapipe}")
endif()

# So do vkyard and vkfield, on the headers and tools that were found for the rest.
if(TARGET versus_glsl)
  get_target_property(khronos wavekiln_khronos_headers INTERFACE_INCLUDE_DIRECTORIES)
  list(GET khronos 0 Vulkan_INCLUDE_DIR)
  set(Vulkan_LIBRARY "${WAVEKILN_VULKAN_LIBRARY}")
  set(GLSLANG "${WAVEKILN_GLSLANG}")
  foreach(benchmark vkyard vkfield)
    add_subdirectory("${PROJECT_SOURCE_DIR}/bench/${benchmark}" ${benchmark})
    target_compile_options(${benchmark} PRIVATE $<$<NOT:$<CXX_COMPILER_ID:MSVC>>:-O0>)
  endforeach()
endif()

# So do the runtime's costs, whose results are checked too.
add_subdirectory("${PROJECT_SOURCE_DIR}/bench/runtime" runtime)
add_test(NAME runtime_costs COMMAND runtime_costs --small)

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  add_subdirectory("${PROJECT_SOURCE_DIR}/bench/growth" growth)
  add_test(NAME compile_growth COMMAND compile_growth 2 all reader)
endif()
