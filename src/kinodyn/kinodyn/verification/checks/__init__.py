"""The checks that `verify` runs. Each is a function of a `Subject` that writes what it sees to `Findings`."""
