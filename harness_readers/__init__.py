"""Transcript files in, sessions and messages out."""
