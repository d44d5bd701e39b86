"""Published designs, simulated and compared with their papers."""
