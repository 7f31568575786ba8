# Drawing, through the system's loader. lavapipe runs the same tests, which checks what they expect.

set(name driver_graphics_tests)
wavekiln_add_test_program(driver_graphics wavekiln_khronos_headers "${WAVEKILN_VULKAN_LIBRARY}"
  GTest::gtest_main)
target_sources(${name} PRIVATE ../harness.cpp ../image/fixture.cpp)
target_compile_definitions(${name} PRIVATE WAVEKILN_GLSLANG="${WAVEKILN_GLSLANG}"
  WAVEKILN_MODULES="${modules}" WAVEKILN_MANIFEST="${manifest}")
# These visit every sample.
set_source_files_properties(picture.cpp reference.cpp shapes.cpp PROPERTIES COMPILE_OPTIONS -O1)

add_custom_target(driver_graphics_shaders)
add_dependencies(${name} wavekiln_vulkan driver_graphics_shaders)
file(MAKE_DIRECTORY "${modules}/graphics")
file(GLOB included CONFIGURE_DEPENDS shaders/*.glsl)
file(GLOB shaders CONFIGURE_DEPENDS shaders/*.vert shaders/*.frag shaders/*.comp)
foreach(shader IN LISTS shaders)
  cmake_path(GET shader FILENAME file)
  set(module "${modules}/graphics/${file}.spv")
  add_custom_command(OUTPUT "${module}" DEPENDS "${shader}" ${included} VERBATIM
    COMMAND "${WAVEKILN_GLSLANG}" --quiet --target-env vulkan1.2 "${shader}" -o "${module}")
  target_sources(driver_graphics_shaders PRIVATE "${module}")
endforeach()

add_validated_test(driver_graphics ${name} *)
# A block of pixels is one vector: 4x4, 4x2 or 2x2.
foreach(bits 256 128)
  add_test(NAME driver_graphics.${bits}-bits COMMAND ${name})
  set_tests_properties(driver_graphics.${bits}-bits PROPERTIES ENVIRONMENT WAVEKILN_VECTOR_BITS=${bits})
endforeach()
