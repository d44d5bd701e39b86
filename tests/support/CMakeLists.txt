crosstile_library(test_support USES Boost::unit_test_framework crosstile_systemc fmt::fmt
                  nlohmann_json::nlohmann_json)
target_compile_options(test_support PRIVATE -O1)
target_compile_definitions(test_support PUBLIC BOOST_TEST_DYN_LINK
                           CROSSTILE_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                           CROSSTILE_BINARY_DIR="${PROJECT_BINARY_DIR}")
add_dependencies(test_support simulate)
