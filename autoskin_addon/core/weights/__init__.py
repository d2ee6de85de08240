"""Skin weights: their storage, post-processing, transfer, rules, editing and checking."""
