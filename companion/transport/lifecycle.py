"""One controller for each user."""


class Claim:
    def release(self) -> None:
        raise NotImplementedError

    def is_intact(self) -> bool:
        raise NotImplementedError


def claim() -> Claim | None:
    raise NotImplementedError


def take_spawn_failures() -> int:
    raise NotImplementedError
