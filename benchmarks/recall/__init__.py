"""Fitting the gate of memory recall."""
