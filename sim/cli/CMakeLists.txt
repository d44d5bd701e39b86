crosstile_library(command USES sim_run sim_image sim_waveform sim_report crosstile_headers
                  CLI11::CLI11)
# The parser is large, and runs once.
set_source_files_properties(arguments.cpp PROPERTIES COMPILE_OPTIONS -O0)
