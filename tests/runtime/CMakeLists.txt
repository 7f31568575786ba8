wavekiln_add_tests(runtime nlohmann_json::nlohmann_json)
set_source_files_properties(tune_test.cpp PROPERTIES
  COMPILE_DEFINITIONS RELEASED_SAMPLES="${PROJECT_SOURCE_DIR}/tests/surface/samples")
