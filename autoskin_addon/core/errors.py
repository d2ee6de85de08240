NO_MEMORY = "There is not enough memory. Close other programs, or skin fewer meshes at a time."


class AutoSkinError(Exception):
    """A fault that the user can mend. The message names the cause and the remedy."""
