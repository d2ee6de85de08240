"""Pose-space shape keys for clothes. `correctives.solve` is the place to start reading."""
