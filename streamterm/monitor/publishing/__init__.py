"""The scoring loop, and those who follow what it publishes."""
