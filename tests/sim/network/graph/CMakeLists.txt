crosstile_test(test_graph USES sim_passes)
