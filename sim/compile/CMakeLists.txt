crosstile_library(sim_compile USES sim_cost yaml-cpp)
