"""The interactive marker, with which a user of RViz places a target, plans, executes and stops."""
