from foreign import compare_with_native

from tools.emulation import windows_python


def test_the_windows_build_gives_this_machines_results():
    assert compare_with_native(windows_python()) == "win-amd64"
