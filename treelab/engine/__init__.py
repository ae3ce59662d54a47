"""The engine: numpy arrays in, flat trees out. `docs/engine.md` is a tour.

From a table to a grown tree, read table, frontier, impurity, search, grow and trees. Each of the
other files can be skipped. Shapes use n for the table's rows, p for its columns, K for classes,
k for the nodes of a frontier and m for the rows that those nodes hold between them.
"""
