"""How the user behaves, and how a dialogue is scored."""

from typing import Annotated, Literal, Self, get_args

from pydantic import BaseModel, Field, ValidationError

from rag_dialog import UsageError

Defect = Literal["noisy-memory", "lost-slot", "zero-count", "unchecked-answers", "cheap-closing"]
DEFECTS: frozenset[Defect] = frozenset(get_args(Defect))
"""Those of TC-Bot, whose published figures include them all."""

MOST_TURNS = 1000
Chance = Annotated[float, Field(ge=0, le=1)]


class Settings(BaseModel, frozen=True, extra="forbid"):
    """See docs/simulator.md."""

    max_turn: int = Field(40, ge=0, le=MOST_TURNS)
    slot_error: Chance = 0
    slot_error_mode: Literal[0, 1, 2, 3] = 0
    intent_error: Chance = 0
    defects: frozenset[Defect] = frozenset()
    stack: bool = False
    patience: int = Field(3, ge=1)
    most_acts: int = Field(3, ge=1)

    @classmethod
    def checked(cls, values: object) -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            first = error.errors()[0]
            raise UsageError(f"The setting {first['loc'][0]}: {first['msg']}.") from error

    def reward(self, success: bool | None) -> int:
        """For one act of the agent's. `success` is None while there is no outcome."""
        return -1 if success is None else 2 * self.max_turn if success else -self.max_turn
