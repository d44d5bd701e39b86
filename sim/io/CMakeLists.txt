crosstile_library(sim_io USES models_base fmt::fmt yaml-cpp ZLIB::ZLIB)
target_link_libraries(sim_io PRIVATE nlohmann_json::nlohmann_json)
target_include_directories(sim_io SYSTEM PRIVATE "${UTFCPP_INCLUDE_DIR}")
