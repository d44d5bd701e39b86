crosstile_library(sim_trace USES sim_graph)
