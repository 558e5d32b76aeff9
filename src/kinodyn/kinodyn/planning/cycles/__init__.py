"""Planning a whole cycle: the postures across it, and then its moves one by one."""
