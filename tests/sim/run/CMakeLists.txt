crosstile_test(test_run HAS_SLOW_TESTS USES sim_run sim_prepare)
