# Makes a benchmark of this folder's harness and the caller's shaders/ and workloads/.
function(add_vulkan_benchmark target)
  find_package(Vulkan REQUIRED)
  find_program(GLSLANG glslangValidator REQUIRED)

  # shaders/NAME.STAGE becomes NAME.STAGE.h, which defines the SPIR-V array NAME_STAGE.
  file(GLOB shaders CONFIGURE_DEPENDS shaders/*)
  foreach(shader IN LISTS shaders)
    cmake_path(GET shader FILENAME name)
    string(MAKE_C_IDENTIFIER ${name} array)
    add_custom_command(OUTPUT ${name}.h DEPENDS ${shader}
      COMMAND ${GLSLANG} --quiet --target-env vulkan1.1 --vn ${array} -o ${name}.h ${shader})
    list(APPEND shader_headers ${name}.h)
  endforeach()

  set(harness ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/src)
  file(GLOB sources CONFIGURE_DEPENDS ${harness}/*.cpp workloads/*.cpp)
  add_executable(${target} ${sources} ${shader_headers})
  target_compile_features(${target} PRIVATE cxx_std_20)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers)
  target_include_directories(${target} PRIVATE ${harness} ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${target} PRIVATE Vulkan::Vulkan)
endfunction()

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
