"""Join the grower's layers into flat trees.

Whatever growth does not need, such as real thresholds, waits until here, where one numpy call
serves every level of a thousand trees.
"""

from collections.abc import Sequence

import numpy as np

from treelab.engine.grow import Layer, StoppingRules
from treelab.engine.routing import LEFT, NO_SIDES, RIGHT
from treelab.engine.table import Table
from treelab.engine.trees import Stop, Trees


def assemble(layers: Sequence[Layer], table: Table, rules: StoppingRules) -> Trees:
    """`layers` may come from several runs of the grower, one after another."""
    depths, ns, values, impurities, searches, all_splits, splittings, _, all_stops = zip(
        *layers, strict=True
    )
    n, impurity = np.concatenate(ns), np.concatenate(impurities)
    size = np.fromiter(map(len, ns), np.intp)
    first = size.cumsum() - size
    depth = np.repeat(depths, size)

    stop = np.full(len(n), Stop.MIN_SAMPLES_LEAF, np.int8)
    stop[n < rules.min_samples_split] = Stop.MIN_SAMPLES_SPLIT
    if rules.max_depth is not None:
        stop[depth == rules.max_depth] = Stop.MAX_DEPTH
    stop[impurity == 0] = Stop.PURE

    children = np.arange(len(n), dtype=np.int32).repeat(2).reshape(-1, 2)
    column, threshold, sides = np.zeros(len(n), np.int32), np.zeros(len(n)), NO_SIDES
    if splits := [each for each in all_splits if each is not None]:
        columns, lowers, uppers, all_sides = zip(*splits, strict=True)
        n_searched = np.fromiter(map(len, searches), np.intp)
        searched = np.concatenate(searches) + first.repeat(n_searched)
        splitting = np.concatenate(splittings)
        inner = searched[splitting]
        stop[inner] = Stop.NONE

        children[inner] = np.flatnonzero(depth > 0).reshape(-1, 2)

        chosen, lower, upper = (np.concatenate(x)[splitting] for x in (columns, lowers, uppers))
        column[inner], threshold[inner] = chosen, table.threshold(chosen, lower, upper)

        sides = np.concatenate(all_sides, axis=1)
        first_searched = (n_searched.cumsum() - n_searched)[n_searched > 0]
        place = sides[0] + first_searched.repeat([each.shape[1] for each in all_sides])
        sides = np.vstack((searched[place], sides[1:])).compress(splitting[place], axis=1)

        # A category with two levels in its node was simply cut between them.
        is_named = np.zeros(len(n), bool)
        is_named[sides[0]] = True
        pair = (table.is_category[chosen] & ~is_named[inner]).nonzero()[0]
        for rank, side in ((lower, LEFT), (upper, RIGHT)):
            code = table.code(chosen[pair], rank[pair])
            sides = np.hstack((sides, (inner[pair], code, np.full_like(code, side))))

    for offset, stops in zip(first, all_stops, strict=True):
        for nodes, why in stops:
            stop[offset + nodes], children[offset + nodes] = why, (offset + nodes)[:, None]
    root, value = np.flatnonzero(depth == 0), np.concatenate(values)
    rows, sides = n.astype(np.int32), sides.astype(np.int32)
    return Trees(root, children, column, threshold, rows, value, impurity, stop, sides)
