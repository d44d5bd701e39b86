crosstile_library(models_kinds FOLDERS tiles memories networks USES models_analog)
