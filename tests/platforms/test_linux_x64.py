from foreign import compare_with_native

from tools.emulation import linux_python


def test_the_x86_64_build_gives_this_machines_results():
    assert compare_with_native(linux_python()) == "linux-x86_64"
