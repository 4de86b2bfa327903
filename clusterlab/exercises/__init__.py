"""Checks, hints and solutions for the exercises in the lectures."""
