"""Maps another model's cosines or logits onto the range that weights were fitted in."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rag_dialog.models.backend import Floats


@dataclass(frozen=True)
class Scale:
    slope: float = 1.0
    offset: float = 0.0
    native: bool = True
    """Whether this is the model that the weights were fitted for, under whatever name."""

    def __call__(self, values: ArrayLike) -> Floats:
        return np.asarray(np.multiply(values, self.slope) + self.offset, np.float32)
