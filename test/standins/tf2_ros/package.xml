<?xml version="1.0"?>
<package format="3">
  <name>tf2_ros</name>
  <version>0.0.0</version>
  <description>The few calls of tf2_ros that are made here, for ROS from wheels, which lacks it.</description>
  <maintainer email="maintainers@users.noreply.rtbeneros.example">The rtbene_ros maintainers</maintainer>
  <license>Apache-2.0</license>
  <buildtool_depend>ament_cmake</buildtool_depend>
  <buildtool_depend>ament_cmake_python</buildtool_depend>
  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
