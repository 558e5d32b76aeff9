import numpy as np
import pytest
from numpy.testing import assert_allclose

from kinodyn import InputError
from kinodyn.kinematics.path_file import read_waypoints

POSE = [[1, 0, 0, 0.4], [0, -1, 0, -0.001], [0, 0, -1, 0.2], [0, 0, 0, 1]]


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("path.yaml", "version:\r\nposes:\r\n- {position: ['0.4', -1e-3, .2], orientation: [2, 0, 0, 0]}", "utf-16"),
        ("path.json", '{"poses": [{"position": [0.4, -1e-3, 0.2], "orientation": [1, 0, 0, 0]}]}', "utf-8-sig"),
        ("bare.json", "[[0.4, -1e-3, 0.2, 1, 0, 0, 0]]", "utf-8"),
        ("path.csv", "x,y,z,qx,qy,qz,qw\n0.4,-0.001,0.2,1,0,0,0\n", "utf-8"),
        ("PATH.CSV", "Seam 3\r\n\r\nQW;QX;QY;QZ;X;Y;Z\r\n0;1;0;0;0,4;-0,001;0,2\r\n;;;;;;\r\n", "utf-16"),
    ],
)
def test_every_form_gives_the_same_pose(tmp_path, name, text, encoding):
    (tmp_path / name).write_bytes(text.encode(encoding))
    assert_allclose(read_waypoints(tmp_path / name), [POSE], atol=1e-15)


def test_a_table_without_a_quaternion_gives_positions(tmp_path):
    (tmp_path / "path.csv").write_text("x,y,z\n1,2,3\n4,5,6\n")
    assert np.array_equal(read_waypoints(tmp_path / "path.csv"), [[1, 2, 3], [4, 5, 6]])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x,y,z,roll\n1,2,3,0", "expected one column pitch"),
        ("x,y,z,qx,qy,qz\n1,2,3,0,0,0", "one column qw, found 0"),
        ("x,y,z,x\n1,2,3,4", "one column x, found 2"),
        ("x,y,z\n", "no row"),
        ("x,y,z,qx,qy,qz,qw\n1,2,3,0,0,0,0", "qx qy qz qw"),
    ],
)
def test_a_bad_table_is_refused(tmp_path, text, cause):
    (tmp_path / "path.csv").write_text(text)
    with pytest.raises(InputError, match=f"path.csv.*{cause}"):
        read_waypoints(tmp_path / "path.csv")
