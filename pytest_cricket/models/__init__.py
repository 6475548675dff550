"""The sources of replies: providers, functions, endpoints and answers files."""
