"""The networks' runtime and devices, and SkinningNet's inputs."""
