crosstile_library(sim_base USES models_base fmt::fmt yaml-cpp)
