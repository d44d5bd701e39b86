crosstile_library(models_analog USES models_base Threads::Threads)
