import pytest

from companion.core.messages import UserError
from companion.system import user_path

OURS = r"C:\Users\李\ZCode Advisor"


@pytest.mark.parametrize(
    ("before", "added", "removed"),
    [
        ("", OURS, ""),
        (r"%GOPATH%\bin;C:\x", rf"%GOPATH%\bin;C:\x;{OURS}", r"%GOPATH%\bin;C:\x"),
        ("C:\\x;", rf"C:\x;;{OURS}", "C:\\x;"),
        (f'"{OURS.lower()}\\";C:\\x', f'"{OURS.lower()}\\";C:\\x', r"C:\x"),
        (f"{OURS} 2", f"{OURS} 2;{OURS}", f"{OURS} 2"),
    ],
)
def test_windows_path_changes_by_our_entry_alone(before, added, removed):
    assert user_path.edited_windows_path(before, OURS, wanted=True) == added
    assert user_path.edited_windows_path(added, OURS, wanted=False) == removed


@pytest.fixture
def command(user, monkeypatch):
    monkeypatch.setenv("SHELL", "/bin/zsh")
    return user.write("app/zcode-advisor", "")


@pytest.mark.parametrize(
    ("before", "later", "after"),
    [(b"a\n", b"", b"a\n"), (b"a", b"", b"a"), (b"a", b"b\n", b"a\nb\n"), ("# 别名\n".encode("gbk"), b"", None)],
)
def test_profile_gets_one_line_and_loses_only_that(user, command, before, later, after):
    (profile := user.home / ".zshrc").write_bytes(before)
    for _ in range(2):
        user_path.add(command)
    assert profile.read_bytes().count(b"\nexport PATH") == 1
    profile.write_bytes(profile.read_bytes() + later)
    user_path.remove(command)
    assert profile.read_bytes() == (after or before)
    assert list((user.home / ".local/bin").iterdir()) == []


def test_profile_is_left_alone_if_the_folder_is_on_path(user, command, monkeypatch):
    monkeypatch.setenv("PATH", str(user.home / ".local/bin"))
    user_path.add(command)
    assert (user.home / ".local/bin/zcode-advisor").samefile(command)
    assert not (user.home / ".zshrc").exists()


def test_command_of_another_install_is_neither_replaced_nor_removed(user, command):
    other = user.write(".local/bin/zcode-advisor", "from uv")
    with pytest.raises(UserError, match="another install"):
        user_path.add(command)
    user_path.remove(command)
    assert other.read_text() == "from uv"


def test_user_of_another_shell_is_told_what_to_add(command, monkeypatch):
    monkeypatch.setenv("SHELL", "/usr/bin/fish")
    with pytest.raises(UserError, match=r"\.local/bin"):
        user_path.add(command)
