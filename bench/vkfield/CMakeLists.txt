cmake_minimum_required(VERSION 3.21)
project(vkfield LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(Vulkan REQUIRED)
find_program(GLSLANG glslangValidator REQUIRED)

# shaders/NAME.comp becomes NAME.comp.h, which defines the SPIR-V array NAME_comp.
file(GLOB shaders CONFIGURE_DEPENDS shaders/*)
foreach(shader IN LISTS shaders)
  cmake_path(GET shader FILENAME name)
  string(MAKE_C_IDENTIFIER ${name} array)
  add_custom_command(OUTPUT ${name}.h DEPENDS ${shader}
    COMMAND ${GLSLANG} --quiet --target-env vulkan1.1 --vn ${array} -o ${name}.h ${shader})
  list(APPEND shader_headers ${name}.h)
endforeach()

set(harness ${CMAKE_CURRENT_SOURCE_DIR}/../vkyard/src)
file(GLOB sources CONFIGURE_DEPENDS ${harness}/*.cpp workloads/*.cpp)
add_executable(vkfield ${sources} ${shader_headers})
target_compile_features(vkfield PRIVATE cxx_std_20)
target_compile_options(vkfield PRIVATE -Wall -Wextra -Wno-missing-field-initializers)
target_include_directories(vkfield PRIVATE ${harness} ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(vkfield PRIVATE Vulkan::Vulkan)
