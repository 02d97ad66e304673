"""Carrying the brain between machines through a git remote. docs/sync.md says what is promised."""
