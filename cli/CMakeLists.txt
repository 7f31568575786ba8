# The wavekiln command. It sees the library as any user does, and has its own copy of src/support.

wavekiln_find_package(CLI11 2 CLI11::CLI11 libcli11-dev)

# All but main(), for the tests to link too.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$|/cli/selftest/checks/")
# `input` loads these libraries at run time, so only their headers are looked for.
find_path(WAVEKILN_XTEST_HEADERS xcb/xtest.h)
find_path(WAVEKILN_XKB_HEADERS xkbcommon/xkbcommon-x11.h)
if(CMAKE_SYSTEM_NAME STREQUAL Linux AND WAVEKILN_XTEST_HEADERS AND WAVEKILN_XKB_HEADERS)
  set(input_headers "${WAVEKILN_XTEST_HEADERS}" "${WAVEKILN_XKB_HEADERS}")
  set(WAVEKILN_HAS_INPUT TRUE PARENT_SCOPE)
  list(FILTER sources EXCLUDE REGEX "/cli/input/absent\\.cpp$")
else()
  message(STATUS "Leaving out `wavekiln input`: it needs Linux, xcb-xtest and xkbcommon-x11")
  list(FILTER sources EXCLUDE REGEX "/cli/input/[^/]*$")
  list(APPEND sources input/absent.cpp)
endif()
add_library(wavekiln_command_parts STATIC ${sources})
wavekiln_use_standard_headers(wavekiln_command_parts)
wavekiln_check_includes(wavekiln_command_parts "${CMAKE_CURRENT_SOURCE_DIR}"
  USES cli support emit passes random runtime
  PARTS operations bench input synth selftest TOP main.cpp)
target_include_directories(wavekiln_command_parts SYSTEM PRIVATE ${input_headers})
target_include_directories(wavekiln_command_parts PUBLIC
  "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}/src")
target_include_directories(wavekiln_command_parts SYSTEM PUBLIC
  $<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(wavekiln_command_parts
  PUBLIC wavekiln_warnings Threads::Threads ${CMAKE_DL_LIBS} PRIVATE nlohmann_json::nlohmann_json)

file(RELATIVE_PATH to_data "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_DATADIR}")
set_source_files_properties(exec.cpp PROPERTIES
  COMPILE_DEFINITIONS "WAVEKILN_DATA_FROM_BIN=\"${to_data}\"")

add_executable(wavekiln_command main.cpp)
target_link_libraries(wavekiln_command PRIVATE
  wavekiln_command_parts wavekiln::wavekiln wavekiln_support_archive CLI11::CLI11)
target_compile_definitions(wavekiln_command PRIVATE WAVEKILN_VERSION="${PROJECT_VERSION}")
set_target_properties(wavekiln_command PROPERTIES OUTPUT_NAME wavekiln EXPORT_NAME command)
add_executable(wavekiln::command ALIAS wavekiln_command)

# `selftest` leaves the driver to this program, which may crash. It sees the library's insides, and
# lies beside the libraries, which is where its code looks for the CPU compiler.
file(GLOB sources CONFIGURE_DEPENDS selftest/checks/*.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(wavekiln_checks_parts STATIC ${sources})
target_link_libraries(wavekiln_checks_parts PUBLIC wavekiln_command_parts wavekiln_random)
add_executable(wavekiln_checks selftest/checks/main.cpp)
target_link_libraries(wavekiln_checks PRIVATE wavekiln_checks_parts)
set_target_properties(wavekiln_checks PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
add_dependencies(wavekiln_command wavekiln_checks)

if(NOT MSVC)
  target_compile_options(wavekiln_checks_parts PRIVATE -O0)
  # None does work worth optimising, and optimising them takes long.
  file(GLOB selftest selftest/*.cpp)
  set_source_files_properties(main.cpp json.cpp report.cpp input/session.cpp ${selftest}
    PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)
  # bench/native.cpp can tell whether the running CPU matches on x86-64 only. Link-time
  # optimisation could move these instructions out from behind that test.
  set(native_options -O3 -ffp-contract=fast -fno-lto)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT CMAKE_CROSSCOMPILING)
    list(APPEND native_options -march=native)
  endif()
  set_source_files_properties(bench/native_loops.cpp
    PROPERTIES COMPILE_OPTIONS "${native_options}" SKIP_PRECOMPILE_HEADERS ON)
endif()
