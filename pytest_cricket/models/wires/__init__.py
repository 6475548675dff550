"""The three wire formats: how to write a request and read its response. Request bodies are cassette keys."""
