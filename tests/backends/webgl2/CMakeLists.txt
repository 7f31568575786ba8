if(NOT TARGET wavekiln_backends_webgl2)
  return()
endif()

# llvmpipe takes minutes to compile the whole suite, so most of it goes to Mesa's interpreter,
# softpipe. That gets a thread's own arrays wrong, and is too slow for long sums.
set(compiled "Control.*:Floats/*:Function*:Integer*:Launch.*:Memory.*:Pitfalls.*:Struct.*:Switch*")
string(APPEND compiled ":Vector*:Reduction.*:TensorCores.*")
add_test(NAME conformance.webgl2 COMMAND conformance_tests "--gtest_filter=${compiled}")
add_test(NAME conformance.webgl2-rest COMMAND conformance_tests "--gtest_filter=-${compiled}")
add_test(NAME random.webgl2 COMMAND random_tests 0 100 webgl2)
# Mesa is held to what WebGL 2 has; other drivers ignore these.
set_tests_properties(conformance.webgl2 conformance.webgl2-rest random.webgl2 PROPERTIES
  ENVIRONMENT "WAVEKILN_DEVICE=webgl2;MESA_GLES_VERSION_OVERRIDE=3.0" SKIP_RETURN_CODE 77)
set_property(TEST conformance.webgl2-rest APPEND PROPERTY ENVIRONMENT GALLIUM_DRIVER=softpipe)

if(TARGET stand_in_egl)
  wavekiln_add_tests(webgl2)
  add_dependencies(webgl2_tests stand_in_egl)
  target_compile_definitions(webgl2_tests PRIVATE "STAND_IN_EGL=\"$<TARGET_FILE:stand_in_egl>\"")
  set_tests_properties(webgl2 PROPERTIES ENVIRONMENT MESA_GLES_VERSION_OVERRIDE=3.0)
endif()
