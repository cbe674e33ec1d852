<!-- Blinks and gaze from a webcam or a video file, shown in RViz. -->
<launch>
  <arg name="source" default="/dev/video0" description="A webcam's device or number, or a video file"/>
  <arg name="config" default="$(find-pkg-share rtbene_ros)/config/rtbene.yaml" description="Parameter file"/>
  <arg name="rviz" default="true" description="Whether to start RViz"/>

  <node pkg="rtbene_ros" exec="camera" output="screen">
    <param from="$(var config)"/>
    <param name="source" value="$(var source)"/>
    <param name="frame_id" value="camera_optical_frame"/>
  </node>

  <include file="$(find-pkg-share rtbene_ros)/launch/robot.launch.xml">
    <arg name="config" value="$(var config)"/>
  </include>

  <!-- RViz's fixed frame: x forward and z up, so that heads stand upright. -->
  <node pkg="tf2_ros" exec="static_transform_publisher" name="camera_mount"
        args="--roll -1.570796 --yaw -1.570796 --frame-id camera_link --child-frame-id camera_optical_frame"/>

  <node if="$(var rviz)" pkg="rviz2" exec="rviz2" args="-d $(find-pkg-share rtbene_ros)/config/rtbene.rviz"/>
</launch>
