NEEDS = "Auto Skin needs the current Visual C++ Redistributable on Windows, and macOS 14 or later on a Mac."
NO_MEMORY = "There is not enough memory. Close other programs, or skin fewer meshes at a time."


class AutoSkinError(Exception):
    """A fault that the user can mend. The message names the cause and the remedy."""
