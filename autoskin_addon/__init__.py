"""Auto Skin. Blender is imported only on registration, so that `core` also works without it."""


def register() -> None:
    from .blender import registration

    registration.register()


def unregister() -> None:
    from .blender import registration

    registration.unregister()
