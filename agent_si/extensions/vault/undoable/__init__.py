"""Undoable writes into any folder that a person also edits. It needs only the core and knows nothing of notes."""
