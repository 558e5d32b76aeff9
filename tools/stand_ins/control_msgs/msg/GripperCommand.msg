# The names, types and order of the fields are those of Jazzy's control_msgs, which gives the same type hash.
float64 position
float64 max_effort
