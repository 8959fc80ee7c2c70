"""Text for people, in English and Chinese.

A message stands beside the code that says it. It writes a command as `zcode-advisor …` in backticks, and whoever
shows it puts in the form that runs on this machine.
"""

from dataclasses import dataclass
from typing import Literal

Locale = Literal["en", "zh-CN"]


@dataclass(frozen=True)
class Message:
    en: str
    zh: str

    def format(self, **values: object) -> "Message":
        """Fill the placeholders. A value that is itself a message is taken in the matching language."""

        def fill(locale: Locale) -> str:
            chosen = {name: v.text(locale) if isinstance(v, Message) else v for name, v in values.items()}
            return self.text(locale).format(**chosen)

        return Message(fill("en"), fill("zh-CN"))

    def text(self, locale: Locale) -> str:
        return self.zh if locale == "zh-CN" else self.en


@dataclass(frozen=True)
class Problem:
    """Something that is wrong or risky, with what to do about it. `code` is stable; the words are not."""

    code: str
    message: Message
    remedy: Message | None = None


class UserError(Exception):
    """A failure that the user can put right. It is shown as it is, without a traceback."""

    def __init__(self, code: str, message: Message, remedy: Message | None = None) -> None:
        super().__init__(message.en)
        self.problem = Problem(code, message, remedy)
