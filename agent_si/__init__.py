"""Sourced memory for coding agents."""
