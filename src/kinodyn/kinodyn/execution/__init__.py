"""Running verified motions on a trajectory controller: the rules for starting, splicing and braking.

It knows no middleware. `server` is the entry, and `ports` lists what a middleware must give it. Times are in whole
nanoseconds unless a docstring says otherwise.
"""
