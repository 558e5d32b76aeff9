# The names, types and order of the fields are those of Jazzy's object_recognition_msgs, which gives the same type hash.
string key
string db
