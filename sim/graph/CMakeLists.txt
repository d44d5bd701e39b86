crosstile_library(sim_graph USES sim_base models_analog)
