"""Names for the kinds of array, and habits that keep numpy quick.

Hot loops write `array.take(index, mode="wrap")` for `array[index]`. It is a third faster, as it
skips a check. No index is out of range unless a comment says so.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[Any]
Ints = NDArray[Any]
Bools = NDArray[np.bool_]
Seeds = NDArray[Any]  # of uint64

# Arrays of about this many cells are long enough to hide Python's cost per call, and short enough
# to stay in the processor's cache.
BATCH_CELLS = 60_000
FEW_ROWS = 4000  # below this, the number of numpy calls matters more than what they do

# numpy sets out sooner with an array, even of one number, than with a Python float.
ZERO = np.array(0.0)

# glibc hands large freed arrays back to the system, and pays again to touch their replacements,
# until it has seen one still larger. This array is never touched, so it costs no memory.
np.empty(30_000_000, np.uint8)
