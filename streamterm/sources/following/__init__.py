"""Follows sources that change: it polls addresses and folders, and tails files."""
