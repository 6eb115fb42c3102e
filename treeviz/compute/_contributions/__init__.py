"""Each feature's part in each prediction."""
