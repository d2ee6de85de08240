"""Correctives for garments. `solve.solve` is the place to start reading."""
