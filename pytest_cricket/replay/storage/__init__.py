"""The cassette folder: its files, their names, and the secrets that are kept out of them."""
