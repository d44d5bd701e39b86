crosstile_library(sim_data USES sim_graph ZLIB::ZLIB)
