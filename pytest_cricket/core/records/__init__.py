"""The data that a run passes around and stores: questions, prompts and replies, results and whole runs."""
