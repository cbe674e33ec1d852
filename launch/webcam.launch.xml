<!-- Blinks and gaze from a webcam or a video file, shown in RViz if that is installed. -->
<launch>
  <arg name="source" default="from_config" description="A webcam's device or number, or a video file"/>
  <arg name="config" default="$(find-pkg-share rtbene_ros)/config/rtbene.yaml" description="Parameter file"/>
  <arg name="rviz" default="true" description="Whether to start RViz"/>
  <arg name="network" default="false" description="Whether other machines may subscribe to the pictures"/>

  <group>
    <group unless="$(var network)" scoped="false">
      <set_env name="ROS_AUTOMATIC_DISCOVERY_RANGE" value="LOCALHOST"/>
      <unset_env name="ROS_STATIC_PEERS"/>
      <unset_env name="ROS_DISCOVERY_SERVER"/>
      <!-- The profile's variable has another name since Kilted. -->
      <unset_env name="FASTRTPS_DEFAULT_PROFILES_FILE"/>
      <unset_env name="FASTDDS_DEFAULT_PROFILES_FILE"/>
      <set_env if="$(equals $(env ROS_DISTRO jazzy) jazzy)" name="FASTRTPS_DEFAULT_PROFILES_FILE"
               value="$(find-pkg-share rtbene_ros)/config/fastdds_loopback.xml"/>
      <set_env unless="$(equals $(env ROS_DISTRO jazzy) jazzy)" name="FASTDDS_DEFAULT_PROFILES_FILE"
               value="$(find-pkg-share rtbene_ros)/config/fastdds_loopback.xml"/>
    </group>

    <!-- camera_link is RViz's fixed frame: x forward and z up, so that heads stand upright. -->
    <node if="$(equals $(var source) from_config)" pkg="rtbene_ros" exec="camera" output="screen">
      <param from="$(var config)"/>
      <param name="body_frame" value="camera_link"/>
    </node>
    <node unless="$(equals $(var source) from_config)" pkg="rtbene_ros" exec="camera" output="screen">
      <param from="$(var config)"/>
      <param name="body_frame" value="camera_link"/>
      <param name="source" value="$(var source)"/>
    </node>

    <include file="$(find-pkg-share rtbene_ros)/launch/robot.launch.xml">
      <arg name="config" value="$(var config)"/>
    </include>

    <!-- A <node> whose package is missing would end the launch, and leave the camera on. -->
    <executable if="$(var rviz)" name="rviz" output="screen"
                cmd="sh $(find-pkg-share rtbene_ros)/launch/rviz.sh -d $(find-pkg-share rtbene_ros)/config/rtbene.rviz"/>
  </group>
</launch>
