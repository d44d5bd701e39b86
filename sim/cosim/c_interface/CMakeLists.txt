crosstile_library(c_interface USES crosstile_headers PkgConfig::SystemC)
