"""The formats of requests and responses: the providers' APIs, streams, tool calls and reasoning.

A request's body is its cassette's key, so changing one orphans users' recordings.
"""
