add_executable(simulate main.cpp)
target_link_libraries(simulate PRIVATE command)
set_target_properties(simulate PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
