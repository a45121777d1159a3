"""The density forest, its affinity, embedding and alignment."""
