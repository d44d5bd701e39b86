cmake_minimum_required(VERSION 3.25)
project(OwnDram LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)
find_package(Crosstile REQUIRED)

add_executable(simulate_banked_dram main.cpp)
target_link_libraries(simulate_banked_dram PRIVATE Crosstile::command)
