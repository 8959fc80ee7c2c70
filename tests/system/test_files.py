import pytest

from companion.core.messages import UserError
from companion.system.files import read_json_object, write_json


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_reads_a_file_as_windows_editors_save_it(tmp_path, encoding):
    path = tmp_path / "a.json"
    path.write_bytes('{\r\n"名": 1}\r\n'.encode(encoding))
    assert read_json_object(path) == {"名": 1}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{\n"a": 1,\n}', "line 2, column 7"),
        (b'{\n// why\n"a": 1}', "no comments"),
        ('{"a"：1}'.encode(), "not JSON punctuation"),
        ('{"名": 1}'.encode("gbk"), "UTF-8"),
        (b"[]", "one JSON object"),
        (b"[" * 100_000, "nested too deeply"),
    ],
    ids=range(6),
)
def test_a_broken_file_is_named_with_its_cause(tmp_path, content, cause):
    path = tmp_path / "a.json"
    path.write_bytes(content)
    with pytest.raises(UserError, match=cause) as error:
        read_json_object(path)
    assert str(path) in str(error.value)


def test_a_write_keeps_the_symlink_and_the_mode(tmp_path):
    real, link = tmp_path / "real.json", tmp_path / "link.json"
    real.write_text("{}")
    real.chmod(0o640)
    link.symlink_to(real)
    write_json(link, {"a": 1})
    assert link.is_symlink()
    assert read_json_object(real) == {"a": 1}
    assert real.stat().st_mode & 0o777 == 0o640
