# The documentation's snippets compile or run, and its links, paths and quotations are true.

find_package(Python3 REQUIRED COMPONENTS Interpreter)

# Writes all blocks of a page into one source file, whose extension names their language.
function(wavekiln_extract_code page source)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${page}")
  file(READ "${page}" rest)
  set(code "")
  string(REGEX MATCH "[a-z]+$" language "${source}")
  while(rest MATCHES "```${language}\n(.*)")
    string(FIND "${CMAKE_MATCH_1}" "```" end)
    string(SUBSTRING "${CMAKE_MATCH_1}" 0 ${end} block)
    string(SUBSTRING "${CMAKE_MATCH_1}" ${end} -1 rest)
    string(APPEND code "${block}")
  endwhile()
  file(CONFIGURE OUTPUT "${source}" CONTENT "@code@" @ONLY)
endfunction()

# One program holds the README's main, and the functions of the other pages.
wavekiln_extract_code("${PROJECT_SOURCE_DIR}/README.md" readme.cpp)
wavekiln_extract_code("${PROJECT_SOURCE_DIR}/docs/c.md" c.c)
set(sources readme.cpp c.c)
foreach(page language operations debugging images spirv shaders runtime queues dispatcher tuning matmul
    interop quantized convolution collectives)
  wavekiln_extract_code("${PROJECT_SOURCE_DIR}/docs/${page}.md" ${page}.cpp)
  list(APPEND sources ${page}.cpp)
endforeach()
list(TRANSFORM sources PREPEND "${CMAKE_CURRENT_BINARY_DIR}/")
add_executable(docs_readme ${sources})
if(TARGET wavekiln_collectives)
  target_link_libraries(docs_readme PRIVATE wavekiln::collectives)
else()
  set_source_files_properties("${CMAKE_CURRENT_BINARY_DIR}/collectives.cpp" PROPERTIES HEADER_FILE_ONLY ON)
endif()
set_target_properties(docs_readme PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_link_libraries(docs_readme PRIVATE wavekiln::wavekiln wavekiln::c wavekiln_warnings)
target_compile_options(docs_readme PRIVATE $<$<NOT:$<CXX_COMPILER_ID:MSVC>>:-O0>)
set_target_properties(docs_readme PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
add_test(NAME docs COMMAND docs_readme)
# Its matmul reads the tuning file of the documentation, and would refuse a damaged one.
wavekiln_extract_code("${PROJECT_SOURCE_DIR}/docs/tuning.md" tuning.json)
set_tests_properties(docs PROPERTIES PASS_REGULAR_EXPRESSION "^12 22\n$"
  ENVIRONMENT "WAVEKILN_TUNING=${CMAKE_CURRENT_BINARY_DIR}/tuning.json")

# wavekiln_add_docs_test(<name> <script> [<argument>...])
function(wavekiln_add_docs_test name script)
  add_test(NAME docs.${name} COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/${script}" ${ARGN})
  set_tests_properties(docs.${name} PROPERTIES ENVIRONMENT
    "CMAKE=${CMAKE_COMMAND};CMAKE_GENERATOR=${CMAKE_GENERATOR};CXX=${CMAKE_CXX_COMPILER};CXXFLAGS=${CMAKE_CXX_FLAGS}")
endfunction()

wavekiln_add_docs_test(pages check_pages.py --built ${sources} "${CMAKE_CURRENT_BINARY_DIR}/tuning.json")
wavekiln_add_docs_test(checker check_pages_test.py)
if(TARGET wavekiln_backends_cpu AND UNIX) # The last step is too large for the simulator.
  wavekiln_add_docs_test(tutorial tutorial_test.py "${PROJECT_BINARY_DIR}")
endif()
set(lacking cpu cuda fpga metal tpu vulkan webgpu) # The pages' commands name these.
list(REMOVE_ITEM lacking ${WAVEKILN_BUILT_BACKENDS})
if(WAVEKILN_INSTALL AND TARGET wavekiln_command AND TARGET wavekiln_vulkan AND NOT lacking)
  wavekiln_add_docs_test(shell shell_test.py "${PROJECT_BINARY_DIR}" "${WAVEKILN_GLSLANG}")
endif()
if(WAVEKILN_INSTALL)
  wavekiln_add_docs_test(cmake cmake_test.py "${PROJECT_BINARY_DIR}"
    "$<TARGET_EXISTS:wavekiln_collectives>" "-DCMAKE_INCLUDE_PATH=${spirv_folder}"
    "-DWAVEKILN_DEPS_DIR=${WAVEKILN_DEPS_DIR}")
endif()

add_test(NAME docs.backends COMMAND ${CMAKE_COMMAND} "-DPAGE=${PROJECT_SOURCE_DIR}/docs/backends.md"
  "-DBUILD=${PROJECT_BINARY_DIR}" "-DBUILT=${WAVEKILN_BUILT_BACKENDS}"
  -P "${CMAKE_CURRENT_SOURCE_DIR}/named_tests.cmake")
