# Input past each stated limit, under caps on memory and processor time that a sanitizer would break.
if(TARGET wavekiln_backends_cpu AND TARGET wavekiln_command AND CMAKE_SYSTEM_NAME STREQUAL Linux
   AND NOT CMAKE_CXX_FLAGS MATCHES -fsanitize)
  wavekiln_add_tests(limits)
  add_dependencies(limits_tests wavekiln_command)
  target_compile_definitions(limits_tests PRIVATE WAVEKILN_COMMAND="$<TARGET_FILE:wavekiln_command>")
endif()
