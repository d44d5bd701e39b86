crosstile_library(sim_library USES sim_io muparser::muparser)

# The built-in parts are compiled in, so a config that names no part reads no library.
set(built_in_file "${PROJECT_SOURCE_DIR}/configs/library/built_in.yaml")
file(READ "${built_in_file}" built_in)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${built_in_file}")
configure_file(built_in_text.h.in built_in_text.h @ONLY)
target_include_directories(sim_library PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
