"""Kills and a soak against the strict fake server."""
