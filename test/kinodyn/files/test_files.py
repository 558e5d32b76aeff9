import math
import os
from pathlib import Path

import numpy as np
import pytest

from kinodyn.errors import InputError
from kinodyn.files import number, parse_document, read_document, read_text, suggestion, write_atomically


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "text", ["---\n# in °\nä:\n\xa0 - 1e-3\n\xa0 - 2\n---\n", '{\n\t"ä": [1e-3, 2]\n}', "{ä: [.001, 2]}"]
)
def test_a_document_reads_the_same_however_it_was_saved(tmp_path, text, newline, encoding):
    (tmp_path / "file").write_text(text, encoding=encoding, newline=newline)
    assert read_document(tmp_path / "file") == {"ä": [0.001, 2]}


def test_yaml_values_mean_what_they_look_like():
    text = "[010, -.5, 1E3, 1:30, 2024-01-02, true, !degrees 180, &a {x: 1}, {<<: *a, x: 2}]"
    assert parse_document(text) == [10, -0.5, 1000, "1:30", "2024-01-02", True, math.pi, {"x": 1}, {"x": 2}]


BOMB = "a0: &a0 [1, 1]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}, *a{i}]\n" for i in range(30))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        pytest.param("a: 1\nb: 2\na: 3", "line 3: the key 'a' appears twice, first on line 1", id="yaml-twice"),
        pytest.param('{"a": 1, "a": 2}', "'a' appears twice", id="json-twice"),
        pytest.param("a:\n\tb: 1", "line 2: .*tab", id="tab"),
        pytest.param('{"a": [1,\n2', "line 2: not valid JSON", id="cut-short"),
        pytest.param("a: 1\n---\nb: 2", "2 documents", id="two-documents"),
        pytest.param("a: !!python/name:os.getcwd", "not valid YAML", id="python-tag"),
        pytest.param("a: " + "9" * 5000, "cannot be read", id="endless-integer"),
        pytest.param("[" * 100 + "]" * 100, "nested", id="deep-json"),
        pytest.param("[" * 100_000, "nested", id="endless-json"),
        pytest.param("a: &a [*a]", "nested", id="holds-itself"),
        pytest.param(BOMB, "aliases", id="aliases"),
        pytest.param("a: " + "x" * 2**22, "limit of 4 MiB", id="large"),
    ],
)
def test_a_bad_document_is_refused_with_the_cause(text, message):
    with pytest.raises(InputError, match=f"^goal.yaml: .*{message}"):
        parse_document(text, "goal.yaml")


def test_a_file_that_cannot_be_read_is_named(tmp_path):
    (tmp_path / "binary").write_bytes(b"\xff\x00\x80")
    (tmp_path / "large").write_bytes(b"x" * 11)
    for name, cause in {"missing": "no such file", "binary": "UTF-8", "large": "larger", "": "folder"}.items():
        with pytest.raises(InputError, match=cause) as error:
            read_text(tmp_path / name, max_bytes=10)
        assert error.value.file == str(tmp_path / name)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        *((2, 2), (np.float32(0.5), 0.5), (" 1e-3 ", 0.001), ("−1.5", -1.5), ("1/4", 0.25), ("2 rad", 2)),
        *(("pi/2", math.pi / 2), ("-3*pi/4", -0.75 * math.pi), ("2π", math.tau), ("90 deg", math.pi / 2)),
    ],
)
def test_numbers_as_people_type_them(value, expected):
    assert number(value, "x") == pytest.approx(expected, rel=1e-15)


@pytest.mark.parametrize(
    "value", [True, np.True_, None, [1], math.nan, "nan", "inf", 10**400, "", "deg", "1,5", "1/0", "2 mm"]
)
def test_what_is_no_number_is_refused(value):
    with pytest.raises(InputError, match=r"^duration: "):
        number(value, "duration")


def test_a_suggestion_is_the_nearest_name_or_else_all_of_them():
    assert suggestion("Strat", ["start", "target"]) == "did you mean 'start'?"
    assert suggestion(7, ["start", "target"]) == "expected one of: start, target"


def test_writing_keeps_a_link_and_the_mode(tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to("real")
    write_atomically(tmp_path / "link", "N·m")
    assert (tmp_path / "real").read_bytes() == "N·m".encode()
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    path = Path(tmp_path, "motion.json")
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(InputError, match=r"motion\.json: cannot be written: No space"):
        write_atomically(path, "new")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
