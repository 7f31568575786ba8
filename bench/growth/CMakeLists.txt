# compile_growth, which is built with the tests.
add_executable(compile_growth main.cpp heap.cpp kernels.cpp)
set_source_files_properties(kernels.cpp PROPERTIES COMPILE_OPTIONS -O0)
target_link_libraries(compile_growth PRIVATE wavekiln::wavekiln wavekiln_warnings)
