"""Python tools for the Crosstile simulator."""
