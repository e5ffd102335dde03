"""Figures of a fitted ABLClassifier."""
