from kinodyn_bringup.rviz import configuration
from support.cell import CHECKOUT

FILE = CHECKOUT / "rviz" / "demo.rviz"


def prefixes(settings):
    return {
        each["Name"]: each["TF Prefix"] for each in settings["Visualization Manager"]["Displays"] if "TF Prefix" in each
    }


def test_a_second_arms_displays_look_at_its_own_frames():
    settings = configuration(FILE, "base_link", "left/")
    assert settings["Visualization Manager"]["Global Options"]["Fixed Frame"] == "left/base_link"
    assert prefixes(settings) == {"Robot": "left", "Plan": "left/plan", "Efforts": "left"}


def test_a_robot_alone_has_no_ghost():
    assert prefixes(configuration(FILE, None, "", plans=False)) == {"Robot": ""}
