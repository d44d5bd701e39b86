find_package(PkgConfig REQUIRED)
pkg_check_modules(SystemC IMPORTED_TARGET systemc)
if(NOT SystemC_FOUND)
    message(FATAL_ERROR "SystemC is missing. docs/install.md lists the packages that a build needs.")
endif()
# Debian builds SystemC as C++17, and the library checks that its users claim the same.
target_compile_definitions(PkgConfig::SystemC INTERFACE SC_CPLUSPLUS=201703L)

find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(fmt REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
find_package(muparser REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_path(UTFCPP_INCLUDE_DIR utf8.h PATH_SUFFIXES utf8cpp REQUIRED)
# Only ONNX's schema: the rest of Debian's library is older than today's opsets.
find_package(Protobuf REQUIRED)
find_library(ONNX_PROTO_LIBRARY onnx_proto REQUIRED)

if(CROSSTILE_TESTS)
    find_package(Boost REQUIRED COMPONENTS unit_test_framework)
endif()
