import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kinodyn import InputError
from kinodyn.files.table import Table


def read(folder, content, **keys):
    path = folder / "table.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    table = Table(path, lambda cell: cell.lower() == "time", "a column named time")
    return table.numbers([0, 2], **keys).tolist()


@pytest.mark.parametrize(
    "content",
    [
        "time,note,x\n0,a,1.5\n0.25,b,-2e-3\n",
        "\ufeffTIME , note , x\r\n0 , a , 1.5\r\n0.25 , b , −0.002",
        "time\tnote\tx\r0\ta\t1,5\r0,25\tb\t-0,002\r".encode("utf-16"),
        "Arm 3, Müller;;\n\ntime;note;x\n0;a.b;1,5\n;;\n\n0,25;b;-0,002\n;;\n".encode("cp1252"),
        'sep=,\n"time","note","x",\n"0","a, b","1,5",\n"0,25",,"-0,002",\n',
        "time\ntime,note,x\n0,a,3/2\n# paused\ntime,note,x\n0.25,b,-0.002\n",
    ],
)
def test_tables_as_people_save_them(tmp_path, content):
    assert read(tmp_path, content) == [[0, 1.5], [0.25, -0.002]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("t,note,x\n0,a,1\n", "no row of headings with a column named time"),
        ("time,note,x\n0,a,1,5\n", "line 2: expected 3 values; got 4"),
        ("time,note,x\n\n0,a\n", "line 3: expected 3 values; got 2"),
        ("time,note,x\n0,a,nan\n", "line 2, x: expected a number, got NaN"),
        ("time,note,x\n0,a,\n", "line 2, x: expected a number, got nothing"),
        ("time;note;x\n0.5;a;1,234\n", "different decimal marks"),
        (b"PK\3\4\0\0", "not UTF-8 text"),
    ],
)
def test_faults_are_named(tmp_path, content, message):
    with pytest.raises(InputError, match=f"table.csv.*{message}"):
        read(tmp_path, content)


def test_blanks_may_be_allowed(tmp_path):
    values = read(tmp_path, "time,note,x\n0,a,\n1,a,NaN\n2,a,90 deg\n3", blanks=True)
    np.testing.assert_equal(values, [[0, math.nan], [1, math.nan], [2, math.pi / 2], [3, math.nan]])


def test_lines_are_counted_and_limited_across_blocks(tmp_path):
    text = "time,note,x\n" + "".join(f"{row},{'a' * 500},1\n" for row in range(5000))
    assert read(tmp_path, text) == [[row, 1] for row in range(5000)]
    with pytest.raises(InputError, match="line 5002, x"):
        read(tmp_path, text + "1,a,b\n")
    with pytest.raises(InputError, match="limit of 4,999 rows"):
        read(tmp_path, text, max_rows=4999)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.text('01.,;\t"\n\r e-#\0é', max_size=40))
def test_any_text_gives_numbers_or_an_input_error(tmp_path_factory, body):
    try:
        values = read(tmp_path_factory.getbasetemp(), f"time,note,x\n{body}")
    except InputError:
        return
    assert np.isfinite(values).all()
