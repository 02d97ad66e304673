"""Past conversations: our copy of them, and keeping that copy and the index up to date."""
