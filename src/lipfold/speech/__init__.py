"""The audio-visual MLP/HMM recogniser."""
