"""The base of every value that the pipeline passes around or the store keeps."""

from typing import Self

from pydantic import BaseModel, ConfigDict


class Frozen(BaseModel):
    # By default, pydantic keeps thousands of the short values that it has read, such as the ids of calls.
    model_config = ConfigDict(frozen=True, defer_build=True, cache_strings="keys")

    def but(self, **changes: object) -> Self:
        """Return a copy with these fields changed."""
        return self.model_copy(update=changes)
