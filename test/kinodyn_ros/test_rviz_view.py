"""What RViz's camera sees when demo.rviz has just been opened."""

from pathlib import Path

import numpy as np
import yaml

from kinodyn_ros.conversions.markers import caption

HALF_HEIGHT = np.radians(22.5)  # of RViz's field of view


def test_the_first_view_holds_the_base_and_a_long_refusal():
    settings = yaml.safe_load((Path(__file__).parents[2] / "rviz" / "demo.rviz").read_text())
    view = settings["Visualization Manager"]["Views"]["Current"]
    words = caption("word " * 100)
    top = words.pose.position.z + len(words.text.splitlines()) * words.scale.z / 2
    heights = np.array([0.0, top]) - view["Focal Point"]["Z"]
    angles = np.arctan2(heights * np.cos(view["Pitch"]), view["Distance"] - heights * np.sin(view["Pitch"]))
    assert np.abs(angles).max() < HALF_HEIGHT
