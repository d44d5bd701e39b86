crosstile_library(sim_run USES sim_driver sim_values sim_ops)
