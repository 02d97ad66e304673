"""The keyword index, ranking and the recall block."""
