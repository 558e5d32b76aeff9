"""What process moves need of a server: their keys in another frame, and a start at a definite instant."""
