# Reads the standard headers once, not in each of some 600 sources. A build with a compiler cache
# or with tests does without: the cache would not keep such objects, clang-tidy cannot read g++'s
# precompiled header, and it would hide a missing #include.

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND NOT CMAKE_CXX_COMPILER_LAUNCHER
   AND NOT WAVEKILN_BUILD_TESTS AND NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
  set(empty "${PROJECT_BINARY_DIR}/generated/standard_headers.cpp")
  file(CONFIGURE OUTPUT "${empty}" CONTENT "")
  add_library(wavekiln_standard_headers OBJECT EXCLUDE_FROM_ALL "${empty}")
  target_link_libraries(wavekiln_standard_headers PRIVATE wavekiln_warnings Threads::Threads)
  # Not <filesystem>, whose std::quoted argument-dependent lookup would find.
  target_precompile_headers(wavekiln_standard_headers PRIVATE
    <algorithm> <array> <atomic> <bit> <chrono> <cmath> <cstring> <deque> <functional> <map> <memory>
    <mutex> <numeric> <optional> <set> <span> <string> <utility> <vector>)
endif()

# wavekiln_use_standard_headers(<target>)
#
# For a library that is compiled with the usual options.
function(wavekiln_use_standard_headers target)
  if(TARGET wavekiln_standard_headers)
    target_precompile_headers(${target} REUSE_FROM wavekiln_standard_headers)
  endif()
endfunction()
