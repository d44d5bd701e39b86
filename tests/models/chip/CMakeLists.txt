crosstile_test(test_chip USES models_chip)
