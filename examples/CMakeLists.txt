# The C and C++ examples, against an installed Crosstile. Each folder also builds alone.
cmake_minimum_required(VERSION 3.25)
project(CrosstileExamples LANGUAGES C CXX)

add_subdirectory(kinds)
add_subdirectory(dram)
add_subdirectory(platform)
add_subdirectory(riscv)
add_subdirectory(verilator)
add_subdirectory(test_bench)
