"""Changes to existing weights, each within one region of a character."""
