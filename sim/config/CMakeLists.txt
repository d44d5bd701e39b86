crosstile_library(sim_config USES sim_base models_analog)
