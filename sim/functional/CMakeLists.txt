crosstile_library(sim_functional USES sim_run sim_data sim_report)
