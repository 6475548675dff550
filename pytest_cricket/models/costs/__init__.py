"""The tokens that a call used, and their price."""
