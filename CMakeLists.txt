cmake_minimum_required(VERSION 3.25)
project(Crosstile VERSION 0.1.0 LANGUAGES CXX)

option(CROSSTILE_TESTS "Build the tests" ON)
option(CROSSTILE_WERROR "Treat compiler warnings as errors" OFF)
option(CROSSTILE_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(cmake/toolchain.cmake)
include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

crosstile_add_folders(models)
crosstile_add_folders(sim)

if(CROSSTILE_TESTS)
    enable_testing()
    crosstile_add_folders(tests)
endif()
