"""The token caps. Every model call, whatever it is for, is metered here."""

from dataclasses import dataclass

from companion.controller.sessions import Session, Sessions
from companion.core.messages import Message, UserError
from companion.core.settings import Settings
from companion.providers.conversation import Usage
from companion.store.sessions import SessionRecord
from companion.store.store import Store

_SPENT = Message("The token budget {key} ({limit}) is used up.", "token 预算 {key}（{limit}）已用完。")
_SPENT_REMEDY = Message(
    "Raise {key} in `zcode-advisor panel`, if you want more.", "如需更多，请在 `zcode-advisor panel` 中调高 {key}。"
)


@dataclass(frozen=True)
class Budget:
    store: Store
    sessions: Sessions

    def exhausted(self, settings: Settings, record: SessionRecord | None) -> UserError | None:
        """A call's cost is known only afterwards, so calls in flight can take a count past its cap."""
        for key, used, limit in self._caps(settings, record):
            if used >= limit:
                return UserError("budget", _SPENT.format(key=key, limit=limit), _SPENT_REMEDY.format(key=key))
        return None

    def left(self, settings: Settings, record: SessionRecord | None) -> int:
        return min(limit - used for _, used, limit in self._caps(settings, record))

    def require(self, settings: Settings, session: Session | None = None) -> None:
        if error := self.exhausted(settings, session.record if session else None):
            raise error

    def spend(self, usage: Usage, session: Session | None = None) -> None:
        self.store.ledger.count(tokens=usage.total)
        if session:
            record = session.record
            spent = record.but(
                input_tokens=record.input_tokens + usage.input,
                output_tokens=record.output_tokens + usage.output,
                cached_tokens=record.cached_tokens + usage.cached,
            )
            self.sessions.commit(session, spent)

    def _caps(self, settings: Settings, record: SessionRecord | None) -> list[tuple[str, int, int]]:
        caps = [("maxTokensPerDay", self.store.ledger.day().tokens, settings.max_tokens_per_day)]
        return [*caps, ("maxTokensPerSession", record.tokens, settings.max_tokens_per_session)] if record else caps
