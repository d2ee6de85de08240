"""A character that the project generates, for the demo and the tests."""
