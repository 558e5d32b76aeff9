"""A path of the tip as a spreadsheet holds it."""

import pytest
from numpy.testing import assert_allclose

from kinodyn import InputError
from kinodyn.kinematics.path_file import read_waypoints


def test_a_table_may_have_units_and_labels_but_no_unread_angles(tmp_path):
    file = tmp_path / "path.csv"
    file.write_text("Name;X [mm];Y (cm);Z;Remarks\nabove;400,5;20;0,3;slowly\n")
    assert_allclose(read_waypoints(file), [[0.4005, 0.2, 0.3]])
    for text, cause in (("x,y,z,a\n1,2,3,4\n", "each maker means another"), ("x [deg],y,z\n1,2,3\n", "unknown unit")):
        file.write_text(text)
        with pytest.raises(InputError, match=cause):
            read_waypoints(file)
