# Surfaces, swapchains and saved frames. The tests of X11 start an Xvfb of their own.

find_package(PNG REQUIRED)
find_package(X11)
find_program(WAVEKILN_XVFB Xvfb)
set(name driver_present_tests)
wavekiln_add_test_program(driver_present wavekiln_khronos_headers "${WAVEKILN_VULKAN_LIBRARY}"
  PNG::PNG GTest::gtest_main)
target_sources(${name} PRIVATE ../harness.cpp)
target_compile_definitions(${name} PRIVATE
  WAVEKILN_MODULES="${modules}" WAVEKILN_MANIFEST="${manifest}")
add_dependencies(${name} wavekiln_vulkan driver_test_shaders)
if(WAVEKILN_XCB_HEADERS AND WAVEKILN_XVFB AND TARGET X11::X11 AND TARGET X11::xcb)
  target_link_libraries(${name} PRIVATE X11::X11 X11::xcb)
  set_source_files_properties(x_server.cpp PROPERTIES
    COMPILE_DEFINITIONS "WAVEKILN_XVFB=\"${WAVEKILN_XVFB}\"")
else()
  message(STATUS "Leaving out the tests of X11 surfaces: Xvfb or the X headers are missing")
  set_source_files_properties(x_server.cpp x11_test.cpp PROPERTIES HEADER_FILE_ONLY ON)
endif()

add_validated_test(driver_present ${name} -*Misuse*)
add_test(NAME driver_present.misuse COMMAND ${name} --gtest_filter=*Misuse*)
