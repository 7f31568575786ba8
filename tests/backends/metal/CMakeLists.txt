# The back end's own host code and generated source, against the Metal-shaped CPU library.
if(NOT TARGET wavekiln_backends_metal OR NOT TARGET wavekiln_metal_cpu_library)
  return()
endif()

set(stand_in "$<TARGET_FILE:wavekiln_metal_cpu_library>")
add_library(metal_ios_front MODULE ios/library.cpp)
set_target_properties(metal_ios_front PROPERTIES CXX_VISIBILITY_PRESET default)
target_compile_definitions(metal_ios_front PRIVATE STAND_IN="${stand_in}")
target_link_libraries(metal_ios_front PRIVATE ${CMAKE_DL_LIBS})

wavekiln_add_tests(metal $<TARGET_OBJECTS:wavekiln_lockstep>)
add_dependencies(metal_tests wavekiln_metal_cpu_library metal_ios_front)
target_compile_definitions(metal_tests PRIVATE
  STAND_IN="${stand_in}" IOS_FRONT="$<TARGET_FILE:metal_ios_front>")

# add_stand_in_test(<name> <profile> <program> [<argument>...])
function(add_stand_in_test name profile)
  add_test(NAME ${name} COMMAND ${ARGN})
  # Without clang, the test `metal` fails if that is expected.
  set_tests_properties(${name} PROPERTIES
    SKIP_REGULAR_EXPRESSION "Metal on the CPU has no device" ENVIRONMENT
    "WAVEKILN_DEVICE=metal;WAVEKILN_METAL_LIBRARY=${stand_in};WAVEKILN_METAL_CPU_PROFILE=${profile}")
endfunction()

add_stand_in_test(conformance.metal apple conformance_tests)
add_stand_in_test(conformance.metal-mac mac conformance_tests
  "--gtest_filter=*Subgroup*:*Atomic*:Memory*:Queue*:Backend*:*Vendor*")
add_stand_in_test(random.metal apple random_tests 0 40 metal)
