"""The networks that ship with Auto Skin."""

from pathlib import Path

FOLDER = Path(__file__).parent.parent / "models"
SKINNING_MODEL, GARMENT_MODEL = FOLDER / "skinning.onnx", FOLDER / "garments.onnx"
PARTS_MODEL, REACH_MODEL, ROLES_MODEL = FOLDER / "parts.onnx", FOLDER / "reach.onnx", FOLDER / "roles.onnx"
