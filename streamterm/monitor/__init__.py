"""The counting loop, the scoring loop, and the Python API over them."""
