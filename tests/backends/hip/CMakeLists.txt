if(NOT TARGET wavekiln_backends_hip OR NOT TARGET wavekiln_lockstep)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS stand_in/*.cpp)
add_library(stand_in_hip MODULE ${sources} $<TARGET_OBJECTS:wavekiln_lockstep>)
target_link_libraries(stand_in_hip PRIVATE wavekiln_static)
set_target_properties(stand_in_hip PROPERTIES CXX_VISIBILITY_PRESET default)
wavekiln_embed_text(stand_in_hip hip_prelude "${CMAKE_CURRENT_SOURCE_DIR}/stand_in/prelude.inc")

if(WAVEKILN_BUILD_COMMAND)
  wavekiln_add_test_program(hip wavekiln_command_parts GTest::gtest_main)
  target_compile_definitions(hip_tests PRIVATE WITH_COMMAND)
else()
  wavekiln_add_test_program(hip GTest::gtest_main)
endif()
add_dependencies(hip_tests stand_in_hip)
target_sources(hip_tests PRIVATE ../every_opcode.cpp)
set(stand_in "$<TARGET_FILE:stand_in_hip>")
target_compile_definitions(hip_tests PRIVATE STAND_IN_HIP="${stand_in}")
add_test(NAME hip COMMAND hip_tests --gtest_filter=-*Real*)

# The ROCm that scripts/setup fetches needs the newer libstdc++ that lies beside it.
add_test(NAME hip.rocm COMMAND hip_tests --gtest_filter=*Real*)
if(EXISTS "${WAVEKILN_DEPS_DIR}/hip/lib")
  set_tests_properties(hip.rocm PROPERTIES
    ENVIRONMENT_MODIFICATION "LD_LIBRARY_PATH=path_list_prepend:${WAVEKILN_DEPS_DIR}/hip/lib")
endif()

# scripts/hip-conformance runs the whole suite at both widths. Images are in buffers, and so no
# concern of this back end; the narrower run takes what depends on the width.
set(lanes "*Subgroup*:Workgroup.*:Tile.*:Reduction*:AnyAxis.*:Softmax.*:Cumsum.*:Attention.*:Backend*")
add_test(NAME conformance.hip-wave64 COMMAND conformance_tests "--gtest_filter=-Image/*")
add_test(NAME conformance.hip-wave32 COMMAND conformance_tests "--gtest_filter=${lanes}")
add_test(NAME random.hip COMMAND random_tests 0 100 hip)
set(chosen WAVEKILN_DEVICE=hip)
foreach(library HIP_RUNTIME HIPRTC HIPBLAS)
  list(APPEND chosen "WAVEKILN_${library}=${stand_in}")
endforeach()
set_tests_properties(conformance.hip-wave64 conformance.hip-wave32 random.hip PROPERTIES
  ENVIRONMENT "${chosen}" SKIP_RETURN_CODE 77)
set_property(TEST conformance.hip-wave32 APPEND PROPERTY ENVIRONMENT WAVEKILN_STAND_IN_GPU=gfx1100)

find_path(WAVEKILN_HIP_HEADERS hip/hiprtc.h HINTS ENV ROCM_PATH /opt/rocm PATH_SUFFIXES include
  DOC "ROCm's headers, which only a test uses")
# The second leaves out the overloads that the headers add for C++.
set_source_files_properties(abi_test.cpp PROPERTIES
  COMPILE_DEFINITIONS "__HIP_PLATFORM_AMD__;__HIP_DISABLE_CPP_FUNCTIONS__")
if(WAVEKILN_HIP_HEADERS)
  set_source_files_properties(abi_test.cpp PROPERTIES
    COMPILE_OPTIONS "-isystem;${WAVEKILN_HIP_HEADERS}")
endif()
