"""Inspections and their samples: simulated, public and the user's own."""
