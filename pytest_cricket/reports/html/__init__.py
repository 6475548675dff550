"""The HTML report, and the page frame that the leaderboard shares."""
