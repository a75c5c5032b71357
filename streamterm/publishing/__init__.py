"""The scoring loop, and the ways in which its lists reach people and programs."""
