# The names, types and order of the fields are those of Jazzy's moveit_msgs, which gives the same type hash.
string[] entry_names
AllowedCollisionEntry[] entry_values
string[] default_entry_names
bool[] default_entry_values
