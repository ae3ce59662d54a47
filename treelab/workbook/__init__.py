"""What the `treelab` command does: hand out the lessons, then open them in JupyterLab."""
