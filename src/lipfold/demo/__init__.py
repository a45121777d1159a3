"""The synthetic talker."""
