"""What a goal asks of the way: via points in order, and the shape and the pace of the legs between them."""
