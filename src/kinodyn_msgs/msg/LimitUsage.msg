# How much of one limit a motion uses.

string kind    # velocity, acceleration, effort...
string joint   # empty for a limit on the tip
float64 share  # at the peak; 1 is all of the limit
float64 time   # of the peak: s from the start
