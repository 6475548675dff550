"""Side tools behind `pytest-cricket draft`, `generate` and `leaderboard`. A test run imports none of them."""
