"""Files and cameras to and from timed frames, depth and sound."""
