crosstile_test(test_config USES sim_config)
