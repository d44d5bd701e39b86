crosstile_library(sim_run USES sim_driver sim_trace sim_ops)
