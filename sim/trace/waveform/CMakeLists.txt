crosstile_library(sim_waveform USES sim_trace)
