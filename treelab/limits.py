"""The largest jobs that treelab accepts. A typo must not take down a shared server."""

MAX_ROWS = 5_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 100_000_000  # rows times columns, in any table that goes in or comes out
MAX_LEVELS = 2_000  # of one category
MAX_CLASSES = 100
MAX_TREES = 100_000
MAX_NODES = 200_000_000  # the most that an ensemble could grow to, and fewer with many classes
MAX_CANDIDATES = 10_000  # in a tuning grid
MAX_GRID_SIZE = 1_000  # points along one axis of partial dependence
MAX_FOLD_CELLS = 200_000_000  # folds times rows: 1.6 GB of row numbers
MAX_LABELS = 2_000  # in a confusion matrix
MAX_REPEATS = 10_000  # of each shuffle, in permutation importance
MAX_COEFFICIENTS = 3_000  # of a linear baseline
MAX_BYTES = 1_000_000_000  # of a file to read, unpacked


def check_limit(amount: int, limit: int, what: str, remedy: str) -> None:
    if amount > limit:
        raise ValueError(f"{amount:,} {what} is past treelab's limit of {limit:,}. {remedy}")
