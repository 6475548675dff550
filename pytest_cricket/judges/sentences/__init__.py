"""The judges and scores in which a model decides what a sentence means."""
