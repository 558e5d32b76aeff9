# A solid shape. Fill one of box, sphere, cylinder, mesh, and vertices with triangles.

std_msgs/Header header   # any tf frame; empty: the robot's root link. Stamp 0: the latest transform
string name
geometry_msgs/Pose pose  # of the shape's centre, or of the mesh's origin
float64[<=3] box         # full sizes along x, y and z: m
float64[<=1] sphere      # radius: m
float64[<=2] cylinder    # radius, and length along z: m
string mesh              # a path or package:// URI that the node can read
float64[] vertices       # or the mesh itself: x, y and z of each vertex in turn, in m
uint32[] triangles       # and three indices of vertices for each triangle
float64[<=3] mesh_scale  # empty: 1
