"""Cut-cell distances from the bones, and the bone heat that turns them into weights."""
