# A harness for each parser of outside bytes. scripts/fuzz links them with libFuzzer; any other build
# only compiles them, so that they keep up with the code.
if(NOT TARGET wavekiln_vulkan OR NOT WAVEKILN_HAS_INPUT)
  return()
endif()

file(GLOB harnesses CONFIGURE_DEPENDS *.cpp)
add_library(fuzz_headers INTERFACE)
target_link_libraries(fuzz_headers INTERFACE wavekiln_insides wavekiln_khronos_headers
  wavekiln_spirv_headers nlohmann_json::nlohmann_json)
target_include_directories(fuzz_headers INTERFACE
  "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/tests")
target_include_directories(fuzz_headers SYSTEM INTERFACE
  "${PROJECT_BINARY_DIR}/generated" "${WAVEKILN_XXHASH_HEADERS}" "${WAVEKILN_XKB_HEADERS}")
target_compile_definitions(fuzz_headers INTERFACE VK_NO_PROTOTYPES)
add_dependencies(fuzz_headers wavekiln_driver_tables)
set_source_files_properties(pipeline_cache.cpp "${PROJECT_SOURCE_DIR}/src/driver/pipeline_cache.cpp"
  PROPERTIES COMPILE_DEFINITIONS WAVEKILN_VERSION="${PROJECT_VERSION}")

if(NOT CMAKE_CXX_FLAGS MATCHES fuzzer-no-link)
  add_library(fuzz_harnesses OBJECT ${harnesses})
  target_link_libraries(fuzz_harnesses PRIVATE fuzz_headers)
  target_compile_options(fuzz_harnesses PRIVATE -O0)
  return()
endif()

# Instrumented code is slow to compile, so a fuzzer takes only the sources that it needs.
function(add_fuzzed name)
  list(TRANSFORM ARGN PREPEND "${PROJECT_SOURCE_DIR}/" OUTPUT_VARIABLE patterns)
  list(TRANSFORM patterns APPEND .cpp)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  add_library(fuzzed_${name} STATIC ${sources})
  target_link_libraries(fuzzed_${name} PUBLIC fuzz_headers)
endfunction()

add_fuzzed(support src/support/* tests/fuzz/main)
add_fuzzed(ir src/ir/*)
add_fuzzed(spirv src/spirv/reader/* src/raster/* src/passes/math/* src/passes/simplify*
  src/passes/constants src/passes/lower_half src/passes/memory_effects
  src/passes/promote_variables src/passes/remove_dead_code src/passes/split_variables)
target_link_libraries(fuzzed_spirv PUBLIC fuzzed_ir)
target_precompile_headers(fuzzed_spirv PRIVATE <algorithm> <functional> <map> <set> <ir/builder.h>
  <support/error.h>)
add_fuzzed(npy cli/npy* cli/array)
add_fuzzed(cache src/native/stored_code)
add_fuzzed(pipeline_cache src/driver/pipeline_cache src/native/stored_code)
add_fuzzed(tuning src/runtime/tuning_file)
add_fuzzed(input cli/input/session cli/input/layout)

foreach(name spirv ir npy cache pipeline_cache tuning input)
  add_executable(fuzz_${name} ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE fuzzed_${name} fuzzed_support)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer LINKER:--gc-sections,-z,start-stop-gc)
endforeach()
