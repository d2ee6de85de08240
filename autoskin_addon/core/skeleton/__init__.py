"""Bones: the deform hierarchy, what each bone is for, posing and symmetry."""
