"""Putting the relay where hooks find it."""


def deploy(host: str) -> None:
    raise NotImplementedError


def withdraw(host: str) -> None:
    raise NotImplementedError


def installed_hosts() -> list[str]:
    raise NotImplementedError


def is_current() -> bool:
    raise NotImplementedError


def hook_command(host: str, event: str) -> list[str]:
    raise NotImplementedError
