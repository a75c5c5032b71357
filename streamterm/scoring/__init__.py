"""Counts to ranked terms. Pure: arrays in, arrays out."""
