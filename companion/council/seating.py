"""Who sits on a council. A model that can't be used is a refusal, and is never replaced by another."""

import random
import re
import string
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from companion.core.messages import Message, UserError
from companion.core.settings import Member
from companion.council.record import CHAIR, Seat
from companion.providers.catalogue import Catalogue
from companion.providers.choice import ENVIRONMENT_ID, choose
from companion.providers.client import ModelClient, ModelError
from companion.providers.provider import Provider, Target

DEFAULT_MEMBERS = 4
FEWEST_MEMBERS = 2

_NO_CONVERSATION = re.compile("embed|rerank|moderation|whisper|tts|speech|audio|realtime|image|video|dall-e", re.I)

_NO_REVIEWER = Message("No reviewer is chosen, so there is no model to ask.", "尚未选择审查模型，没有可询问的模型。")
_NO_REVIEWER_REMEDY = Message(
    "Run `zcode-advisor setup`. A council can do without, if council.chair and all members name their provider.",
    "请运行 `zcode-advisor setup`。如果 council.chair 和所有成员都写明了供应商，council 可以不需要审查模型。",
)
_NO_ENDPOINT = Message(
    "{model} is on the environment's endpoint, but ZCODE_ADVISOR_BASE_URL is not set.",
    "{model} 使用环境变量指定的端点，但未设置 ZCODE_ADVISOR_BASE_URL。",
)
_TOO_FEW = Message(
    "A council needs at least two members, and has only {model}. {cause}",
    "council 至少需要两名成员，目前只有 {model}。{cause}",
)
_TOO_FEW_REMEDY = Message(
    "List them under `council.members`, in `zcode-advisor panel`. For a single opinion there is `zcode-advisor ask`.",
    "请在 `zcode-advisor panel` 中填写 `council.members`。如只需一个模型的意见，可用 `zcode-advisor ask`。",
)
_UNUSABLE = Message("The council can't use {model}. {cause}", "council 无法使用 {model}。{cause}")
_NO_MODEL = Message("A seat of the council names no model.", "council 中有一个席位未填写模型。")
_UNKNOWN_KEY = Message(
    "The seat of {model} has `{key}`, but no `provider`. Its keys are provider, model and variant.",
    "{model} 的席位写了 `{key}`，却没有 `provider`。可用的键是 provider、model 和 variant。",
)
_MOVED = Message(
    "{model} was at {old} when the council began, and is now at {new}.",
    "council 开始时 {model} 位于 {old}，现在却是 {new}。",
)


@dataclass(frozen=True)
class Models:
    """Those that one environment can reach."""

    catalogue: Catalogue
    endpoint: Provider | None  # the environment's own
    reviewer: Callable[[], Target | None]  # asked only for a seat that needs it, since it may be unusable

    def require_reviewer(self) -> Target:
        if reviewer := self.reviewer():
            return reviewer
        raise UserError("no_reviewer", _NO_REVIEWER, _NO_REVIEWER_REMEDY)

    def find(self, member: Member) -> Target:
        name, model = member.provider.strip(), member.model.strip()
        if not model:
            raise UserError("model_missing", _NO_MODEL, _TOO_FEW_REMEDY)
        if not name and member.model_extra:
            raise UserError("config_invalid", _UNKNOWN_KEY.format(model=model, key=next(iter(member.model_extra))))
        return Target(self._provider(name, model), model, member.variant.strip())

    def find_again(self, seat: Seat) -> Target:
        target = self.find(Member(provider=seat.provider, model=seat.model, variant=seat.variant))
        if target.provider.host != seat.host:
            raise UserError("member_moved", _MOVED.format(model=seat.model, old=seat.host, new=target.provider.host))
        return target

    async def members(self, listed: Sequence[Member], client: ModelClient) -> list[Target]:
        targets, cause = [self.find(member) for member in listed], Message("", "")
        if not listed:
            reviewer = self.require_reviewer()
            try:
                offered = reviewer.provider.models or await client.list_models(reviewer.provider)
            except ModelError as error:
                offered, cause = [], error.message
            others = (name for name in offered if name.casefold() != reviewer.model.casefold())
            names = [reviewer.model, *(name for name in others if not _NO_CONVERSATION.search(name))]
            targets = [Target(reviewer.provider, name) for name in names[:DEFAULT_MEMBERS]]
        if len(targets) < FEWEST_MEMBERS:
            raise UserError("too_few_members", _TOO_FEW.format(model=targets[0].model, cause=cause), _TOO_FEW_REMEDY)
        return targets

    def _provider(self, name: str, model: str) -> Provider:
        if not name:
            return self.require_reviewer().provider
        if name == ENVIRONMENT_ID:
            if self.endpoint is None:
                raise UserError("provider_missing", _NO_ENDPOINT.format(model=model))
            return self.endpoint
        try:
            # Without the environment, whose endpoint would take the place of the provider that was named.
            target = choose(self.catalogue, {}, (), name, model)
        except UserError as error:
            problem = error.problem
            raise UserError(
                problem.code, _UNUSABLE.format(model=model, cause=problem.message), problem.remedy
            ) from None
        assert target
        return target.provider


def draw_seats(members: Sequence[Target], chair: Target) -> dict[Seat, Target]:
    """The chair comes last. Letters go by lot, so that no model is always the first to be read."""
    drawn = random.sample(members, len(members))
    labelled = [*zip(string.ascii_uppercase, drawn, strict=False), (CHAIR, chair)]
    return {
        Seat(label=label, provider=to.provider.id, host=to.provider.host, model=to.model, variant=to.variant): to
        for label, to in labelled
    }


def quorum(setting: int | str | None, members: int) -> int:
    wanted = members - 1 if setting is None else setting if isinstance(setting, int) else members
    return min(max(wanted, FEWEST_MEMBERS), members)
