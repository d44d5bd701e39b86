cmake_minimum_required(VERSION 3.25)
file(STRINGS pyproject.toml version_line REGEX "^version = ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS pyproject.toml)
project(Crosstile VERSION ${version} LANGUAGES CXX)

option(CROSSTILE_TESTS "Build the tests" ON)
option(CROSSTILE_WERROR "Treat compiler warnings as errors" $ENV{CROSSTILE_WERROR})
option(CROSSTILE_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/toolchain.cmake)
include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

crosstile_add_folders(models)
crosstile_add_folders(sim)
include(cmake/libraries.cmake)
include(cmake/install.cmake)

if(CROSSTILE_TESTS)
    enable_testing()
    crosstile_add_folders(tests)
endif()
