"""Turns a document into its counts. It reads no clock and talks to no server."""
