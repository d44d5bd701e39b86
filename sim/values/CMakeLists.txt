crosstile_library(sim_values USES sim_run sim_datasets sim_report)
