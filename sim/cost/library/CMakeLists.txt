crosstile_library(sim_library USES sim_io muparser::muparser)
