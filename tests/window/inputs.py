"""Drives the window with simulated input. A script is a generator, with a step for each turn of the event loop."""

import json
import sys
import traceback
from pathlib import Path

import bpy
from bpy_extras.view3d_utils import location_3d_to_region_2d

seen = {}
mouse = [300, 200]


def window():
    return bpy.context.window_manager.windows[0]


def viewport():
    return next(area for area in window().screen.areas if area.type == "VIEW_3D")


def in_viewport(operator, *arguments, **options):
    with bpy.context.temp_override(window=window(), area=viewport(), region=viewport().regions[-1]):
        return operator(*arguments, **options)


def wait(turns):
    for _ in range(turns):
        yield


def send(kind, value, **modifiers):
    window().event_simulate(kind, value, x=round(mouse[0]), y=round(mouse[1]), **modifiers)


def press(kind, **modifiers):
    for value in ("PRESS", "RELEASE"):
        send(kind, value, **modifiers)


def move_to(x, y):
    mouse[:] = x, y
    send("MOUSEMOVE", "NOTHING")


def on_screen(point):
    region = viewport().regions[-1]
    x, y = location_3d_to_region_2d(region, region.data, point)
    return region.x + x, region.y + y


def run(script):
    """Writes `seen` to the file that is the last argument, and quits."""

    def advance():
        try:
            next(script)
            return 0.05
        except StopIteration:
            pass
        except Exception:
            seen["error"] = traceback.format_exc()
        Path(sys.argv[-1]).write_text(json.dumps(seen))
        bpy.ops.wm.quit_blender()
        return None

    bpy.app.timers.register(advance, first_interval=0.5, persistent=True)
