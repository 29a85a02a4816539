"""The settings of a pointer model."""

from collections.abc import Mapping
from dataclasses import field
from typing import Any

from .configuration_base import ExtractionConfig


class PointerConfig(ExtractionConfig):
    """
    Args, beyond those of `ExtractionConfig`:
        schema: Each record type's roles.
        entity_size: The width of an entity's encoding, and of the recurrent layers. A multiple of 8.
        fixed_roles: Roles whose words state the fact itself, so that augmentation leaves them as they are.
    """

    model_type = "rtf-pointer"

    schema: dict[str, list[str]] = field(default_factory=dict)
    entity_size: int = 192
    fixed_roles: list[str] = field(default_factory=lambda: ["trigger"])

    def __post_init__(self, **kwargs: Any) -> None:
        self.schema = checked_schema(self.schema)
        if self.entity_size < 8 or self.entity_size % 8:
            raise ValueError(f"entity_size must be a multiple of 8, not {self.entity_size}.")
        super().__post_init__(**kwargs)

    @property
    def relations(self) -> list[str]:
        """The record types."""
        return list(self.schema)

    @property
    def slots(self) -> list[tuple[str, str]]:
        """Every (type, role), in the order of their weights."""
        return [(name, role) for name, roles in self.schema.items() for role in roles]

    @property
    def roles(self) -> list[str]:
        return sorted({role for _, role in self.slots})


def checked_schema(schema: Any) -> dict[str, list[str]]:
    """The schema with its types and roles sorted, since a saved config does not keep the order of keys."""
    if not isinstance(schema, Mapping):
        raise TypeError(f"schema must map each record type to a list of roles, not be {schema!r:.60}.")
    for name, roles in schema.items():
        if isinstance(roles, str) or not roles or not all(isinstance(part, str) for part in (name, *roles)):
            raise TypeError(f"The schema needs a list of role names for the type {name!r}, not {roles!r:.60}.")
    return {name: sorted(set(schema[name])) for name in sorted(schema)}
