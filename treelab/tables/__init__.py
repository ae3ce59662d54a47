"""Read a table as people really save it. Where it could mean two things, stop and say so.

`sources` turns a file into rows of text, `layout` and `totals` find the data among them, and
`columns` decides what each column holds, with the help of `numbers` and `dates`.
"""

from treelab.tables.options import TableError
from treelab.tables.reading import read_table

__all__ = ["TableError", "read_table"]
