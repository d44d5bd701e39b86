crosstile_test(test_trace USES sim_trace)
