"""Every setting, with its default and range. The file spells the names in camelCase."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from companion.core.frozen import Frozen

DEFAULT_REVIEW_TIMEOUT_MS = 240_000
MAX_SYNC_TIMEOUT_MS = 300_000


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _locale(value: object) -> object:
    name = _lower(value)
    return {"zh": "zh-CN", "en": "en"}.get(name[:2], name) if isinstance(name, str) else name


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _without_blanks(value: object) -> object:
    listed = _listed(value)
    return [item for item in listed if item != ""] if isinstance(listed, list) else listed


Names = Annotated[tuple[str, ...], BeforeValidator(_without_blanks)]
Count = Annotated[int, Field(ge=0, le=1000)]
Tokens = Annotated[int, Field(ge=0, le=10**12)]


class Section(Frozen):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True)

    @model_validator(mode="before")
    @classmethod
    def _null_is_unset(cls, values: object) -> object:
        return (
            {key: value for key, value in values.items() if value is not None} if isinstance(values, dict) else values
        )


class TaskGuard(Section):
    enabled: bool = True
    stale_after_calls: Annotated[int, Field(ge=1, le=1000)] = 5
    repeat_every_calls: Annotated[int, Field(ge=1, le=1000)] = 4
    max_notices_per_turn: Count = 3
    max_list_items: Annotated[int, Field(ge=1, le=50)] = 6
    reject_missing_active: bool = False
    block_after_calls: Count = 0  # 0: never

    @property
    def strict(self) -> bool:
        return self.enabled and (self.reject_missing_active or self.block_after_calls > 0)


class Member(Section):
    model_config = ConfigDict(extra="allow")  # so that a misspelt `provider` can be told from an absent one

    provider: str = ""  # empty: the reviewer's
    model: str
    variant: str = ""  # a reasoning level


class Council(Section):
    members: Annotated[tuple[Member, ...], Field(max_length=12)] = ()
    chair: Member | None = None
    quorum: Annotated[Literal["all"] | int | None, BeforeValidator(_lower)] = None
    timeout_seconds: Annotated[float, Field(ge=1, le=3600)] | None = None
    max_dispatches: Annotated[int, Field(ge=1, le=500)] | None = None


class Settings(Section):
    zcode_provider: str = ""
    model: str = ""
    fallback_model: str = ""
    api_key_env: Names = ()
    system_prompt: str = ""
    review_mode: Annotated[Literal["async", "sync"], BeforeValidator(_lower)] = "async"
    start_enabled: bool = True
    immune_turns: Count = 3
    max_blocks_per_turn: Annotated[int, Field(ge=0, le=3)] = 2  # ZCode continues a turn three times at most
    max_delta_messages: Annotated[int, Field(ge=1, le=1000)] = 60
    max_context_chars: Annotated[int, Field(ge=2000, le=1_000_000)] = 48_000
    max_tokens: Annotated[int, Field(ge=64, le=16_384)] = 4096
    temperature: Annotated[float, Field(ge=0, le=2)] = 0.2
    prose_fallback: bool = True
    max_note_chars: Annotated[int, Field(ge=16, le=1900)] = 768  # the longest note must fit in one reply
    review_timeout_ms: Annotated[int, Field(le=600_000)] = DEFAULT_REVIEW_TIMEOUT_MS
    max_global_workers: Annotated[int, Field(ge=1, le=64)] = 4
    pending_notes_cap: Annotated[int, Field(ge=1, le=50)] = 5
    backfill_limit_bytes: Annotated[int, Field(ge=0, le=64 * 2**20)] = 2 * 2**20
    max_reviews_per_turn: Count = 4
    max_notes_per_turn: Count = 3
    max_blockers_per_session: Count = 5
    max_tokens_per_session: Tokens = 500_000
    max_tokens_per_day: Tokens = 2_000_000
    state_dir: str = ""  # empty: ~/.zcode/advisor
    retention_days: Annotated[int, Field(ge=1, le=3650)] = 14
    exclude_projects: Names = ()
    redact_patterns: Names = ()
    disabled_checks: Names = ()
    locale: Annotated[Literal["auto", "en", "zh-CN"], BeforeValidator(_locale)] = "auto"
    checks_hold_stop: bool = True
    take_over: bool = False
    open_zcode_at_login: bool = True
    task_guard: TaskGuard = TaskGuard()
    council: Council = Council()

    @property
    def review_seconds(self) -> float:
        """One deadline for all tries of a review."""
        wanted = self.review_timeout_ms if self.review_timeout_ms >= 1000 else DEFAULT_REVIEW_TIMEOUT_MS
        return (min(wanted, MAX_SYNC_TIMEOUT_MS) if self.review_mode == "sync" else wanted) / 1000
