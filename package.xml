<?xml version="1.0"?>
<package format="3">
  <name>rtbene_ros</name>
  <version>0.1.0</version>
  <description>Real-time blink and gaze estimation for everybody in front of a robot's camera</description>
  <maintainer email="maintainers@users.noreply.rtbeneros.example">The rtbene_ros maintainers</maintainer>
  <license file="LICENSE">Apache-2.0</license>
  <!-- Only the networks in rtbene_ros/weights/research. Without them, all else works. -->
  <license file="rtbene_ros/weights/README.md">LicenseRef-Research-Only</license>

  <buildtool_depend>ament_cmake</buildtool_depend>
  <buildtool_depend>ament_cmake_python</buildtool_depend>
  <buildtool_depend>rosidl_default_generators</buildtool_depend>

  <depend>builtin_interfaces</depend>
  <depend>geometry_msgs</depend>
  <depend>sensor_msgs</depend>
  <depend>std_msgs</depend>

  <exec_depend>ament_index_python</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <!-- Released for Jazzy only. Where it is missing, the ROS4HRI topics are off. -->
  <exec_depend condition="$ROS_DISTRO == jazzy">hri_msgs</exec_depend>
  <exec_depend>launch_xml</exec_depend>
  <exec_depend>lifecycle_msgs</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend version_gte="7.1.6">rclpy</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>rosidl_default_runtime</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>tf2_ros_py</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>

  <!-- What else setup.cfg lists comes from scripts/install_dependencies. -->
  <exec_depend>python3-matplotlib</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-pil</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-tk</exec_depend>
  <exec_depend>python3-venv</exec_depend>
  <exec_depend>python3-yaml</exec_depend>

  <member_of_group>rosidl_interface_packages</member_of_group>
  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
