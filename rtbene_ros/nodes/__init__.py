"""The ROS 2 nodes: thin shells round the stages, and the only code that imports ROS."""
