cmake_minimum_required(VERSION 3.25)
project(TwoChips LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)
find_package(Crosstile REQUIRED)

add_executable(two_chips two_chips.cpp)
target_link_libraries(two_chips PRIVATE Crosstile::sim)
