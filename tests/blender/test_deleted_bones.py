"""Deleting a bone is no hand work on the clothes that it carried."""

import bpy
import numpy as np
import pytest
from painted import sleeved_chain
from scenes import paint, select, weights

ops = bpy.ops.object


def delete_and_update(rig, limb, *names):
    select(rig, mode="EDIT")
    for name in names:
        rig.data.edit_bones.remove(rig.data.edit_bones[name])
    select(limb)
    ops.auto_skin(follow_body=False)
    ops.auto_skin_update_clothes()


@pytest.mark.parametrize(("deleted", "name"), [("b", "b"), ("b", "second"), ("bc", "b")])
def test_the_cloth_of_a_deleted_bone_is_updated(deleted, name):
    rig, limb, sleeve, _, heights = sleeved_chain()
    paint(sleeve, rig, np.column_stack([heights / 1.1, heights > 0]), ["Wind", "Mask"])
    rig.data.bones["b"].name = name
    delete_and_update(rig, limb, name, *deleted[1:])
    assert weights(sleeve, rig.data.bones.keys()).sum(1) == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize("painted", [(0.2, 0.3, 0, 0.5), (0, 0.3, 0, 0.2)])
def test_a_stroke_on_that_cloth_is_kept(painted):
    rig, limb, sleeve, _, heights = sleeved_chain()
    table, stroke = weights(sleeve, "abcd"), np.abs(heights - 0.33) < 0.03
    table[stroke] = painted
    paint(sleeve, rig, table, "abcd")
    delete_and_update(rig, limb, "b")
    after = weights(sleeve, "acd")
    assert after[stroke] == pytest.approx(table[stroke][:, [0, 2, 3]])
    assert after[~stroke].sum(1) == pytest.approx(1, abs=0.03)
