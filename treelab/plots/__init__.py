"""Panels as plain plotly dicts, and the `plot_*` functions that wrap them in a figure."""
