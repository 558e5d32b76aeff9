"""The nodes, and the table of each one's parameters."""
