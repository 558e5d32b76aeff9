# A load at the tip, in the tip's frame.

float64 mass             # kg
geometry_msgs/Point com  # centre of mass: m
float64[<=6] inertia     # about the centre of mass: xx yy zz, then optionally xy xz yz, in kg m^2. Empty: a point mass
Obstacle[] shapes        # for collisions. Leave their headers empty: the poses are in the tip's frame
