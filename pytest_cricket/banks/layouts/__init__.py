"""The second step: the columns of other tools and of published sets are renamed to the fields of a bank."""
