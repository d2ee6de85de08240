"""Replaces the weights inside an FBX document. Only `adapter` works on the scene."""
