"""Language models, and pronunciations for words that have none."""
