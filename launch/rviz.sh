# Starts RViz with these arguments, or says how to do without it.
if command -v rviz2 >/dev/null; then
  exec rviz2 "$@"
fi
echo "RViz is not installed (apt install ros-$ROS_DISTRO-rviz2); the nodes run without it." \
  "See their results with: ros2 topic echo /subjects/gaze"
