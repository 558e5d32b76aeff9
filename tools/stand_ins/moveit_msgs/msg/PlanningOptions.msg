# The names, types and order of the fields are those of Jazzy's moveit_msgs, which gives the same type hash.
PlanningScene planning_scene_diff
bool plan_only
bool look_around
int32 look_around_attempts
float64 max_safe_execution_cost
bool replan
int32 replan_attempts
float64 replan_delay
