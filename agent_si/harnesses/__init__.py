"""Wiring agent-si into each harness, and telling which conversation a call belongs to."""
