"""Fits the library's parts to measured macros, and validates them on laboratories left out."""
