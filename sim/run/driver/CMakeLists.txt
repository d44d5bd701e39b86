crosstile_library(sim_driver USES sim_compile)
