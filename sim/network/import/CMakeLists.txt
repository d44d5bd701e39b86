crosstile_library(sim_import USES sim_ops sim_onnx)
