cmake_minimum_required(VERSION 3.25)
project(OwnKinds LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)
find_package(Crosstile REQUIRED)

add_executable(simulate_own_kinds main.cpp)
target_link_libraries(simulate_own_kinds PRIVATE Crosstile::command)
