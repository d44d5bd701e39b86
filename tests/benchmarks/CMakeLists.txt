# scripts/bench builds it, and runs it beside BLAS.
add_executable(bench_read EXCLUDE_FROM_ALL bench_read.cpp)
target_link_libraries(bench_read PRIVATE models_analog)
set_target_properties(bench_read PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
