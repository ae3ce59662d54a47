"""The engine: numpy arrays in, flat trees out. `docs/engine.md` is a tour.

Shapes in docstrings use n for the table's rows, p for its columns, K for classes, k for the nodes
of one level and m for the rows that those nodes hold between them.
"""
