crosstile_library(sim_io USES models_base fmt::fmt yaml-cpp ZLIB::ZLIB)
