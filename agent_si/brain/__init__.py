"""What the person said: the gate, the JSONL store, and facts folded from claims and rulings."""
