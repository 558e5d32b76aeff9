"""What stands in the cell and what the arm holds, between one goal and the next."""
