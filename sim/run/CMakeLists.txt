crosstile_library(sim_run FOLDERS language USES sim_driver sim_search sim_values sim_ops)
