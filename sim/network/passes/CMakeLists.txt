crosstile_library(sim_passes USES sim_ops ZLIB::ZLIB)
