"""Reads each file format. A reader imports its library only when it is called."""
