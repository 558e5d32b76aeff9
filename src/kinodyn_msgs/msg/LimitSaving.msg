# A limit that binds a motion.

string kind     # as in LimitUsage
string joint    # empty for a limit on the tip
float64 saving  # of the cost, with 10 % more of this limit
