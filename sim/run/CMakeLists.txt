crosstile_library(sim_run USES sim_driver sim_search sim_values sim_ops)
