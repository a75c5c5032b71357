"""Reads sources over HTTP. This loads urllib3, so it is imported only when a URL is read."""
