import time

from companion.desktop.access import CODE_SECONDS, Access, token_file


def code_of(access):
    return access.link("http://127.0.0.1:1").partition("#")[2]


def test_a_code_gives_the_token_once():
    access = Access()
    first, second = code_of(access), code_of(access)
    assert not access.accepts(first)
    assert access.accepts(access.trade(first))
    assert access.trade(first) is None
    assert access.accepts(access.trade(second))


def test_a_code_runs_out(monkeypatch):
    access, later = Access(), time.time() + CODE_SECONDS + 60
    code = code_of(access)
    monkeypatch.setattr(time, "time", lambda: later)
    assert access.trade(code) is None


def test_only_the_latest_codes_are_kept():
    access = Access()
    codes = [code_of(access) for _ in range(100)]
    assert access.trade(codes[0]) is None
    assert access.trade(codes[-1])


def test_the_token_file_is_private_even_if_an_old_one_was_not(user):
    user.write(token_file(), "old").chmod(0o644)
    access = Access()
    with access.published():
        assert access.accepts(token_file().read_text())
        assert token_file().stat().st_mode & 0o077 == 0
    assert not token_file().exists()


def test_a_successors_token_file_is_left_alone():
    with Access().published():
        token_file().write_text("newer")
    assert token_file().read_text() == "newer"
