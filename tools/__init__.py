"""For those who edit the workbook: the notebook builder, and a driver for real JupyterLab."""
