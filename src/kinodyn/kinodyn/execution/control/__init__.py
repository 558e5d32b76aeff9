"""Following a controller along its timeline, and handing it a new one without a jump."""
