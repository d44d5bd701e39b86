file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(simulate ${sources})
target_link_libraries(simulate PRIVATE sim_image sim_waveform sim_report CLI11::CLI11)
set_target_properties(simulate PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
# The parser is large, and runs once.
set_source_files_properties(arguments.cpp PROPERTIES COMPILE_OPTIONS -O0)
