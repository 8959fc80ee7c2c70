"""How this program is started."""


def own_command() -> list[str]:
    raise NotImplementedError


def shown_command() -> str:
    raise NotImplementedError
