crosstile_library(models_transport USES models_base PkgConfig::SystemC)
