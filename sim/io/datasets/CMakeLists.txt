crosstile_library(sim_datasets USES sim_graph ZLIB::ZLIB)
