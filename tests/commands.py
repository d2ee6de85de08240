"""What the tests of the command line share."""

import subprocess

import bpy
from scenes import installed


def autoskin(*arguments, **options):
    command = [bpy.app.binary_path, "-c", "autoskin", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)


def in_process(*arguments):
    return installed("blender.cli.batch").main(list(map(str, arguments)))


def convert(source, output, *options):
    """One file, in this Blender and with its warm worker, which saves a second. Returns what was said."""
    cli = installed("blender.cli.arguments")
    arguments = cli.make_parser().parse_args(list(map(str, (source, "-o", output, *options))))
    outputs = installed("blender.cli.outputs")
    with outputs.staging(output) as stage:
        outcome = installed("blender.cli.conversion").convert(*cli.plan(arguments), cli.recipe_from(arguments), stage)
        outputs.move_into_place(outputs.staged_files(stage, output))
    return " ".join(outcome.messages)


def save(path):
    installed("blender.cli.formats").save_file(path)
    return path


def load(path):
    installed("blender.cli.formats").open_file(path)
    return bpy.data.objects
