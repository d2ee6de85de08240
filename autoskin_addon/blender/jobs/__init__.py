"""Tasks, which carry a scene's data to the worker and the result back."""
