crosstile_library(sim_graph USES sim_base)
