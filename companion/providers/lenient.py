"""The base for reading JSON that others wrote, where any field may be missing, null or of another type."""

from typing import Annotated, Any

from pydantic import BeforeValidator, ConfigDict, OnErrorOmit, ValidationError, field_validator
from pydantic.alias_generators import to_camel
from pydantic_core import PydanticUseDefault
from pydantic_core.core_schema import ValidatorFunctionWrapHandler

from companion.core.frozen import Frozen

Json = dict[str, Any]
Texts = Annotated[tuple[OnErrorOmit[str], ...], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]


class Lenient(Frozen):
    """A field that can't be read keeps its default, so every JSON object is valid."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    @field_validator("*", mode="wrap")
    @classmethod
    def _default_if_unreadable(cls, value: object, validate: ValidatorFunctionWrapHandler) -> object:
        try:
            return validate(value)
        except ValidationError:
            raise PydanticUseDefault from None


class Saved(Lenient):
    """Part of one of ZCode's files."""

    model_config = ConfigDict(alias_generator=to_camel, str_strip_whitespace=True)


def dig(value: object, *path: str) -> Any:
    """What is nested under these keys, or None."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def objects(value: object) -> list[Json]:
    """The objects in a JSON array."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
