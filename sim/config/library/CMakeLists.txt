crosstile_library(sim_library USES sim_base muparser::muparser)
