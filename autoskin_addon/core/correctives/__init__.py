"""Driven shape keys: the poses, ramps and shapes that every kind shares."""
