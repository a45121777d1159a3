"""Errors, array storage, the kernel decorator, PCA and time warping."""
