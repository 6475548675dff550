"""One HTTP call of user code: whose it is, how it is matched, and whether it is replayed or made."""
