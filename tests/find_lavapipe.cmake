# Sets `lavapipe` to the manifest that scripts/setup put in the folder TOOLS, or to nothing. Run as a
# script of its own, it prints that.
file(GLOB lavapipe "${TOOLS}/share/vulkan/icd.d/lvp_icd*.json")
if(CMAKE_SCRIPT_MODE_FILE STREQUAL CMAKE_CURRENT_LIST_FILE)
  execute_process(COMMAND "${CMAKE_COMMAND}" -E echo "${lavapipe}")
endif()
