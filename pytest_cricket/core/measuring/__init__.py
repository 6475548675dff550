"""From results to the rates, means and totals of each model and mode."""
