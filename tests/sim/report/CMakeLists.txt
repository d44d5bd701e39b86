crosstile_test(test_report USES sim_io)
