"""Matplotlib figures. Each `plot_*` function returns a figure, and `study` saves them."""
