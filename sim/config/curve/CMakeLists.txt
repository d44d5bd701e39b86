crosstile_library(sim_curve USES sim_io)
target_link_libraries(sim_curve PRIVATE Eigen3::Eigen)
