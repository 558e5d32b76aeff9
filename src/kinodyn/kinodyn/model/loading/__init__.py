"""From description files and the user's choices to a `Robot`."""
