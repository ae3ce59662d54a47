"""Join the grower's layers into flat trees.

Whatever growth does not need, such as real thresholds, waits until here, where one numpy call
serves every level of a thousand trees.
"""

from collections.abc import Sequence

import numpy as np

from treelab.engine.arrays import Ints
from treelab.engine.grow import Layer
from treelab.engine.routing import LEFT, NO_SIDES, RIGHT
from treelab.engine.splits import Splits
from treelab.engine.stopping import StoppingRules
from treelab.engine.table import Table
from treelab.engine.trees import Stop, Trees


def assemble(layers: Sequence[Layer], table: Table, rules: StoppingRules) -> Trees:
    """`layers` may come from several runs of the grower, one after another."""
    n = np.concatenate(each_n := [layer.n for layer in layers])
    value = np.concatenate([layer.value for layer in layers])
    impurity = np.concatenate([layer.impurity for layer in layers])
    size = np.fromiter(map(len, each_n), np.intp)
    first, depth = (size.cumsum() - size).tolist(), np.repeat([x.depth for x in layers], size)

    stop = np.full(len(n), Stop.MIN_SAMPLES_LEAF, np.int8)
    stop[n < rules.min_samples_split] = Stop.MIN_SAMPLES_SPLIT
    if rules.max_depth is not None:
        stop[depth == rules.max_depth] = Stop.MAX_DEPTH
    stop[impurity == 0] = Stop.PURE

    children = np.arange(len(n), dtype=np.int32).repeat(2).reshape(-1, 2)
    column, threshold, sides = np.zeros(len(n), np.int32), np.zeros(len(n)), NO_SIDES
    if parents := [layer for layer in layers if layer.n_splitting]:
        is_searched = np.repeat([layer.n_splitting > 0 for layer in layers], size)
        for offset, layer in zip(first, layers, strict=True):
            if layer.subset is not None and layer.n_splitting:
                is_searched[offset : offset + len(layer.n)] = layer.subset
        splitting = np.concatenate([layer.splitting for layer in parents])
        splits = joined([layer.splits for layer in parents]).select(splitting)
        inner = is_searched.nonzero()[0][splitting]
        stop[inner], column[inner] = Stop.NONE, splits.column
        children[inner, 0] = left = np.flatnonzero(depth)[::2]
        children[inner, 1] = left + 1
        threshold[inner] = table.threshold(splits.column, splits.lower, splits.upper)
        sides = every_side(splits, table)
        sides = np.vstack((inner[sides[0]], sides[1:]))

    for offset, layer in zip(first, layers, strict=True):
        for nodes, why in layer.stops or ():
            stop[offset + nodes], children[offset + nodes] = why, (offset + nodes)[:, None]
    root, rows, sides = np.flatnonzero(depth == 0), n.astype(np.int32), sides.astype(np.int32)
    return Trees(root, children, column, threshold, rows, value, impurity, stop, sides)


def joined(parts: list[Splits]) -> Splits:
    """The parts end to end."""
    column = np.concatenate([part.column for part in parts])
    lower = np.concatenate([part.lower for part in parts])
    upper = np.concatenate([part.upper for part in parts])
    pieces: list[Ints] = [NO_SIDES]
    offsets, offset = [0], 0
    for part in parts:
        if part.sides.size:
            pieces.append(part.sides)
            offsets.append(offset)
        offset += len(part.column)
    sides = np.concatenate(pieces, axis=1)
    sides[0] += np.repeat(offsets, [piece.shape[1] for piece in pieces])
    return Splits(column, lower, upper, sides)


def every_side(splits: Splits, table: Table) -> Ints:
    """`sides`, and those of categories with two levels in their node, cut simply between them."""
    sides, is_pair = splits.sides, table.is_category[splits.column]
    is_pair[sides[0]] = False
    if len(pair := is_pair.nonzero()[0]):
        for rank, side in ((splits.lower, LEFT), (splits.upper, RIGHT)):
            code = table.code(splits.column[pair], rank[pair])
            sides = np.hstack((sides, (pair, code, np.full_like(code, side))))
    return sides
