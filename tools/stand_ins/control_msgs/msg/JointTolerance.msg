# The names, types and order of the fields are those of Jazzy's control_msgs, which gives the same type hash.
string name
float64 position
float64 velocity
float64 acceleration
