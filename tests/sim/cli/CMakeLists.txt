crosstile_test(test_cli USES sim_config)
