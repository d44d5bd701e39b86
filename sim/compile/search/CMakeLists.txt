crosstile_library(sim_search USES sim_compile)
