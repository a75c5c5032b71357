"""Chooses which stories to tell as alerts, and delivers them."""
