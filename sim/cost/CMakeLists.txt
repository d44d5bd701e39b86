crosstile_library(sim_cost USES sim_config sim_trace)
