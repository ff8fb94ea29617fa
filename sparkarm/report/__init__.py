"""Plots and the HTML page, from a model."""
