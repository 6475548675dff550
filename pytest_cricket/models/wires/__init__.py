"""The three APIs that providers speak: how to write a request and read its response.

A request's body is its cassette's key, so changing one orphans users' recordings.
"""
