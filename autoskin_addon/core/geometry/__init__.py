"""Meshes as arrays: surfaces, loose parts, the proxy, and the native kernels."""
