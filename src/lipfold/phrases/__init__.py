"""The phrasebook and its readers."""
