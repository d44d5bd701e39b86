crosstile_library(sim_ops USES sim_graph)
