"""Frames to takes."""
