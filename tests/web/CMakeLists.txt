# The web build in headless Chromium. This folder is built by Emscripten alone, and no other is.

if(NOT EMSCRIPTEN)
  return()
endif()

add_executable(web_probe probe.cpp)
target_link_libraries(web_probe PRIVATE wavekiln::wavekiln wavekiln_warnings nlohmann_json::nlohmann_json)
target_compile_options(web_probe PRIVATE -O0)
# At -O1 Binaryen's optimiser does not run. The example page is linked with it.
target_link_options(web_probe PRIVATE -O1 -sEXPORT_ES6 -sENVIRONMENT=web -sJSPI_EXPORTS=answer
  -sEXPORTED_RUNTIME_METHODS=stringToNewUTF8,UTF8ToString)
set_target_properties(web_probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
foreach(file probe.html probe.js)
  configure_file(${file} ${file} COPYONLY)
endforeach()

# Debian's own Python has its NumPy.
find_program(WAVEKILN_PYTHON python3 HINTS /usr/bin REQUIRED)
foreach(name library example package)
  add_test(NAME web_${name}
    COMMAND "${WAVEKILN_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py" --verbose)
  set_tests_properties(web_${name} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT
    "PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/clients;WAVEKILN_BUILD=${PROJECT_BINARY_DIR};CMAKE=${CMAKE_COMMAND};WAVEKILN_EMCC=${EMSCRIPTEN_ROOT_PATH}/emcc")
endforeach()
