cmake_minimum_required(VERSION 3.21)
project(rtbene_ros)

# rosdep takes no notice of the version of rclpy that package.xml asks for.
find_package(ament_cmake REQUIRED)
if(ament_cmake_VERSION VERSION_LESS 2.5)
  message(FATAL_ERROR "rtbene_ros needs ROS 2 Jazzy or newer, for rclpy's EventsExecutor. "
    "This ROS is older: its ament_cmake is ${ament_cmake_VERSION}.")
endif()

set(message_dependencies builtin_interfaces geometry_msgs sensor_msgs std_msgs)
foreach(package ament_cmake_python rosidl_default_generators ${message_dependencies})
  find_package(${package} REQUIRED)
endforeach()
include(cmake/wheel_includes.cmake)

file(GLOB messages CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} msg/*.msg srv/*.srv)
rosidl_generate_interfaces(${PROJECT_NAME} ${messages} DEPENDENCIES ${message_dependencies})
ament_export_dependencies(rosidl_default_runtime)

install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME} USE_SOURCE_PERMISSIONS)

# `ros2 launch` starts executables from a shell with no venv, so each names the venv's Python.
set(RTBENE_VENV "$ENV{HOME}/.local/share/rtbene_ros/venv" CACHE PATH "The venv that runs the nodes")
if(NOT EXISTS "${RTBENE_VENV}/bin/python")
  if(DEFINED ENV{VIRTUAL_ENV})
    set(RTBENE_VENV "$ENV{VIRTUAL_ENV}")
  else()
    message(WARNING "The nodes will not start before scripts/install_dependencies has been run.")
  endif()
endif()

function(install_executable name arguments destination)
  configure_file(cmake/executable.in executables/${name} @ONLY)
  install(PROGRAMS ${PROJECT_BINARY_DIR}/executables/${name} DESTINATION ${destination})
endfunction()

foreach(node camera face_detector landmark_extractor blink_estimator gaze_estimator
    attention_estimator screen_estimator eye_segmenter hri_publisher observer visualiser
    perception)
  install_executable(${node} "rtbene_ros.nodes ${node}" lib/${PROJECT_NAME})
endforeach()
install_executable(rtbene rtbene_ros bin)

ament_package()

# The generated messages already make a Python package of this name, so the modules join it. They
# come last, since ament may install that package's empty __init__.py as late as ament_package().
ament_get_python_install_dir(python_dir)
install(DIRECTORY rtbene_ros/ DESTINATION ${python_dir}/rtbene_ros PATTERN __pycache__ EXCLUDE)
# Its bare metadata would hide that of a pip install, and the laboratory's commands with it.
install(CODE "
  file(GLOB metadata \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${python_dir}/rtbene_ros-*.egg-info\")
  if(metadata)
    file(REMOVE_RECURSE \${metadata})
  endif()")
