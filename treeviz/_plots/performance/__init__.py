"""`plot_performance`."""
