crosstile_test(test_compat USES models_tile)
