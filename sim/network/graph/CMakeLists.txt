crosstile_library(sim_graph USES sim_io models_analog)
