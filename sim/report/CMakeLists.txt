crosstile_library(sim_report USES sim_config sim_graph nlohmann_json::nlohmann_json)
target_compile_definitions(sim_report PUBLIC CROSSTILE_VERSION="${PROJECT_VERSION}")
