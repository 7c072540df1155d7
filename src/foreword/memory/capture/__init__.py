"""Capture without a model: which sentences last, and the job that saves them."""
