"""Reading English text: its markup, words, sentences, figures and refusals. Nothing here gives a verdict."""
