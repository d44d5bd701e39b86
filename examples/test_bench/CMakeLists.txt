cmake_minimum_required(VERSION 3.25)
project(CTestBench LANGUAGES C)

find_package(Crosstile REQUIRED)

add_executable(c_bench bench.c)
target_link_libraries(c_bench PRIVATE Crosstile::cosim)
