cmake_minimum_required(VERSION 3.25)
project(RtlBoundManager LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)
find_package(Crosstile REQUIRED)
find_package(verilator REQUIRED)

add_executable(rtl_bound_manager compare.cpp)
target_link_libraries(rtl_bound_manager PRIVATE Crosstile::sim)
# The adapter keeps the block's time, so Verilator must not ask SystemC for it.
target_compile_definitions(rtl_bound_manager PRIVATE VL_TIME_CONTEXT)
# Verilator writes many small files, which all parse the same headers.
set_target_properties(rtl_bound_manager PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(compare.cpp "${VERILATOR_ROOT}/include/verilated_vcd_c.cpp"
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
verilate(rtl_bound_manager SOURCES bound_manager.sv TRACE VERILATOR_ARGS -Wall --trace-max-width 2048)
