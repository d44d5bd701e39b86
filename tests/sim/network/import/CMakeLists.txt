crosstile_test(test_import)
