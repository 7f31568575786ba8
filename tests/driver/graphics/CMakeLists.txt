# Drawing, through the system's loader. Tests with Own in their names expect more than Vulkan does.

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

add_validated_test(driver_graphics ${name} -Unvalidated*)
# A block of pixels is one vector: 4x4, 4x2 or 2x2. The device's name says which it is.
set(narrower 256 128)
set(too_wide avx512 avx)
foreach(bits wider IN ZIP_LISTS narrower too_wide)
  add_test(NAME driver_graphics.${bits}-bits COMMAND ${name})
  set_tests_properties(driver_graphics.${bits}-bits PROPERTIES
    ENVIRONMENT WAVEKILN_VECTOR_BITS=${bits} FAIL_REGULAR_EXPRESSION ", ${wider}")
endforeach()
add_test(NAME driver_graphics.wrong-bits COMMAND ${name} --gtest_filter=Queries.Take*)
set_tests_properties(driver_graphics.wrong-bits PROPERTIES ENVIRONMENT WAVEKILN_VECTOR_BITS=64
  PASS_REGULAR_EXPRESSION "WAVEKILN_VECTOR_BITS is \"64\"")
