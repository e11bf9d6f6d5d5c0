"""Figures, the HTML report, and CSV and LaTeX tables, from cubes and verdicts alone."""
