"""A simulation: recorded working days replayed through real clients, and billed by a fake API."""
