# The cpu back end, and the module library that keeps LLVM apart from everything else.

find_program(WAVEKILN_LLVM_CONFIG NAMES llvm-config-19 llvm-config
  HINTS /usr/lib/llvm-19/bin /opt/homebrew/opt/llvm@19/bin DOC "llvm-config of LLVM 19")
function(wavekiln_ask_llvm variable)
  execute_process(COMMAND "${WAVEKILN_LLVM_CONFIG}" ${ARGN}
    OUTPUT_VARIABLE answer OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  set(${variable} "${answer}" PARENT_SCOPE)
endfunction()

# Without this back end a machine with no GPU has only the simulator. So it is never left out unasked
# where nobody reads what CMake says: under pip, or inside another project.
function(wavekiln_cpu_missing what)
  if(PROJECT_IS_TOP_LEVEL AND NOT SKBUILD AND WAVEKILN_BACKENDS STREQUAL "auto")
    list(JOIN ARGN " " packages)
    message(WARNING "Leaving out the cpu back end: it needs ${what}. Install ${packages}")
  else()
    wavekiln_missing("${what},\n    for the cpu back end; to do without, list the others in \
WAVEKILN_BACKENDS" ${ARGN})
  endif()
endfunction()

wavekiln_ask_llvm(llvm_version --version)
wavekiln_ask_llvm(llvm_includes --includedir)
wavekiln_ask_llvm(llvm_archives --link-static --libfiles orcjit scalaropts nativecodegen)
if(NOT llvm_version MATCHES "^19\\." OR NOT llvm_archives OR NOT EXISTS "${llvm_includes}/llvm-c")
  wavekiln_cpu_missing(
    "LLVM 19's headers and static libraries (WAVEKILN_LLVM_CONFIG may name its llvm-config)"
    llvm-19-dev libzstd-dev zlib1g-dev)
  return()
endif()
separate_arguments(llvm_archives NATIVE_COMMAND "${llvm_archives}")

# LLVM lists more system libraries than these, for parts of it that are not linked here.
wavekiln_ask_llvm(llvm_system --link-static --system-libs)
foreach(name z zstd)
  if(llvm_system MATCHES "(-l|lib)${name}( |\\.|$)")
    find_library(WAVEKILN_LIB_${name} ${name})
    if(NOT WAVEKILN_LIB_${name})
      wavekiln_cpu_missing("lib${name}, which LLVM links" libzstd-dev zlib1g-dev)
      return()
    endif()
    list(APPEND llvm_archives "${WAVEKILN_LIB_${name}}")
  endif()
endforeach()

wavekiln_add_layer(simd USES support ir passes PARTS tiles TOP lower.cpp)
wavekiln_add_layer(jit APART USES support ir simd)
wavekiln_add_layer(native USES support ir simd jit)
wavekiln_add_layer(backends/cpu USES support ir hal simd native)
target_include_directories(wavekiln_jit SYSTEM PUBLIC "${llvm_includes}")

add_library(wavekiln_jit_module MODULE
  $<TARGET_OBJECTS:wavekiln_jit> $<TARGET_OBJECTS:wavekiln_ir> $<TARGET_OBJECTS:wavekiln_support>)
target_link_libraries(wavekiln_jit_module PRIVATE
  ${llvm_archives} Threads::Threads ${CMAKE_DL_LIBS})
wavekiln_keep_statics(wavekiln_jit_module)
set(module_name "wavekiln_jit-${PROJECT_VERSION}")
set_target_properties(wavekiln_jit_module PROPERTIES
  OUTPUT_NAME ${module_name} LINKER_LANGUAGE CXX)
if(APPLE)
  target_link_options(wavekiln_jit_module PRIVATE
    LINKER:-exported_symbol,_wavekiln_jit_compiler LINKER:-dead_strip)
elseif(NOT WIN32)
  # Another LLVM in the process must neither see ours nor stand in for it.
  set(exports "${PROJECT_SOURCE_DIR}/src/jit/exports.map")
  target_link_options(wavekiln_jit_module PRIVATE
    "LINKER:--version-script=${exports}" LINKER:-Bsymbolic
    LINKER:--gc-sections $<$<CONFIG:Release,MinSizeRel>:LINKER:--strip-all>)
  set_target_properties(wavekiln_jit_module PROPERTIES LINK_DEPENDS "${exports}")
endif()

target_compile_definitions(wavekiln_jit PUBLIC WAVEKILN_VERSION="${PROJECT_VERSION}")
target_compile_definitions(wavekiln_backends_cpu PRIVATE WAVEKILN_VERSION="${PROJECT_VERSION}")
target_compile_definitions(wavekiln_native PRIVATE WAVEKILN_VERSION="${PROJECT_VERSION}"
  WAVEKILN_JIT_FILE="${CMAKE_SHARED_MODULE_PREFIX}${module_name}${CMAKE_SHARED_MODULE_SUFFIX}")
