# GLSL shaders through the reader, the API and every back end.

find_program(WAVEKILN_GLSLANG NAMES glslang glslangValidator HINTS "${WAVEKILN_DEPS_DIR}/glslang/bin"
  REQUIRED)
find_program(WAVEKILN_SPIRV_OPT spirv-opt HINTS "${WAVEKILN_DEPS_DIR}/glslang/bin" REQUIRED)

# FOLDER/NAME.comp becomes spv/FOLDER/NAME.FORM.spv for each form of shaders.h.
set(modules "")
file(GLOB included CONFIGURE_DEPENDS checks/*.glsl glsl/*.glsl)
foreach(kind checks glsl vkyard)
  set(folder "${CMAKE_CURRENT_SOURCE_DIR}/${kind}")
  if(kind STREQUAL vkyard)
    set(folder "${PROJECT_SOURCE_DIR}/bench/vkyard/shaders")
  endif()
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/spv/${kind}")
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${folder}" "${folder}/*.comp")
  foreach(source IN LISTS sources)
    string(REPLACE .comp "" out "${PROJECT_BINARY_DIR}/spv/${kind}/${source}")
    set(oldest vulkan1.0)
    if(source MATCHES "subgroup|memory_model")
      set(oldest vulkan1.1)
    elseif(source MATCHES shared_blocks)
      set(oldest vulkan1.2)
    endif()
    set(compile "${WAVEKILN_GLSLANG}" --quiet ${source} --target-env)
    add_custom_command(OUTPUT "${out}.plain.spv" "${out}.debug.spv" "${out}.optimized.spv"
      COMMAND ${compile} ${oldest} -g -o "${out}.plain.spv"
      COMMAND ${compile} vulkan1.2 -gV -o "${out}.debug.spv"
      COMMAND ${compile} vulkan1.3 -o "${out}.optimized.spv"
      COMMAND "${WAVEKILN_SPIRV_OPT}" -O --scalar-block-layout "${out}.optimized.spv"
              -o "${out}.optimized.spv"
      DEPENDS "${folder}/${source}" ${included} WORKING_DIRECTORY "${folder}" VERBATIM)
    list(APPEND modules "${out}.optimized.spv")
  endforeach()
endforeach()

# What GLSL cannot say is in assembly/, and has only the plain form.
find_program(WAVEKILN_SPIRV_AS spirv-as HINTS "${WAVEKILN_DEPS_DIR}/glslang/bin" REQUIRED)
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/spv/assembly")
file(GLOB sources CONFIGURE_DEPENDS assembly/*.spvasm)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  set(out "${PROJECT_BINARY_DIR}/spv/assembly/${name}.plain.spv")
  add_custom_command(OUTPUT "${out}" DEPENDS "${source}" VERBATIM
    COMMAND "${WAVEKILN_SPIRV_AS}" --target-env vulkan1.2 "${source}" -o "${out}")
  list(APPEND modules "${out}")
endforeach()
add_custom_target(wavekiln_test_shaders DEPENDS ${modules})

# It picks its device as the conformance suite does.
wavekiln_add_test_program(shaders wavekiln_spirv_headers)
target_sources(shaders_tests PRIVATE ../conformance/main.cpp ../conformance/numbers.cpp)
add_dependencies(shaders_tests wavekiln_test_shaders)
set_source_files_properties(shaders.cpp PROPERTIES
  COMPILE_DEFINITIONS "WAVEKILN_SHADERS=\"${PROJECT_BINARY_DIR}/spv\"")
if(cpu IN_LIST WAVEKILN_BUILT_BACKENDS)
  set_source_files_properties(pointers_test.cpp PROPERTIES COMPILE_DEFINITIONS WAVEKILN_WITH_CPU)
endif()

add_test(NAME shaders.reader COMMAND shaders_tests --gtest_filter=Reader*)
set_tests_properties(shaders.reader PROPERTIES ENVIRONMENT WAVEKILN_DEVICE=simulated)
foreach(backend simulated cpu cuda)
  add_test(NAME shaders.${backend} COMMAND shaders_tests --gtest_filter=-Reader*)
  set_tests_properties(shaders.${backend} PROPERTIES
    ENVIRONMENT WAVEKILN_DEVICE=${backend} SKIP_RETURN_CODE 77)
endforeach()
foreach(size 4 8 64)
  add_test(NAME shaders.subgroup${size} COMMAND shaders_tests --gtest_filter=*ubgroup*)
  set_tests_properties(shaders.subgroup${size} PROPERTIES
    ENVIRONMENT "WAVEKILN_DEVICE=simulated;WAVEKILN_SUBGROUP_SIZE=${size}")
endforeach()
if(TARGET wavekiln_backends_vulkan)
  add_test(NAME shaders.vulkan COMMAND ${CMAKE_COMMAND}
    "-DTOOLS=${WAVEKILN_DEPS_DIR}/vulkan-test" "-DFOLDER=${CMAKE_CURRENT_BINARY_DIR}/vulkan"
    "-DPROGRAM=$<TARGET_FILE:shaders_tests>" -DARGUMENT=--gtest_filter=-Reader*
    -P "${PROJECT_SOURCE_DIR}/tests/backends/vulkan/run_validated.cmake")
  set_tests_properties(shaders.vulkan PROPERTIES SKIP_REGULAR_EXPRESSION "Cannot run here:")
endif()
