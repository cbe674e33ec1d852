<!-- Blinks and gaze from a camera that is already running. -->
<launch>
  <arg name="image" default="image_raw" description="The camera's image topic"/>
  <arg name="camera_info" default="camera_info" description="Its calibration topic"/>
  <arg name="depth" default="depth" description="A depth image that is aligned with it, if there is one"/>
  <arg name="use_sim_time" default="false" description="True for bags and simulators"/>
  <arg name="namespace" default="" description="Give each camera its own"/>
  <arg name="config" default="$(find-pkg-share rtbene_ros)/config/rtbene.yaml" description="Parameter file"/>
  <arg name="composed" default="true" description="One process for all nodes, or one for each"/>

  <group>
    <push_ros_namespace namespace="$(var namespace)"/>
    <set_remap from="image_raw" to="$(var image)"/>
    <set_remap from="camera_info" to="$(var camera_info)"/>
    <set_remap from="depth" to="$(var depth)"/>
    <set_parameter name="use_sim_time" value="$(var use_sim_time)"/>

    <node if="$(var composed)" pkg="rtbene_ros" exec="perception" output="screen" respawn="true" respawn_delay="2.0">
      <param from="$(var config)"/>
    </node>

    <group unless="$(var composed)">
      <node pkg="rtbene_ros" exec="face_detector" output="screen" respawn="true" respawn_delay="2.0">
        <param from="$(var config)"/>
      </node>
      <node pkg="rtbene_ros" exec="landmark_extractor" output="screen" respawn="true" respawn_delay="2.0">
        <param from="$(var config)"/>
      </node>
      <node pkg="rtbene_ros" exec="blink_estimator" output="screen" respawn="true" respawn_delay="2.0">
        <param from="$(var config)"/>
      </node>
      <node pkg="rtbene_ros" exec="gaze_estimator" output="screen" respawn="true" respawn_delay="2.0">
        <param from="$(var config)"/>
      </node>
      <node pkg="rtbene_ros" exec="attention_estimator" output="screen" respawn="true" respawn_delay="2.0">
        <param from="$(var config)"/>
      </node>
      <node pkg="rtbene_ros" exec="screen_estimator" output="screen" respawn="true" respawn_delay="2.0">
        <param from="$(var config)"/>
      </node>
      <node pkg="rtbene_ros" exec="eye_segmenter" output="screen" respawn="true" respawn_delay="2.0">
        <param from="$(var config)"/>
      </node>
      <node pkg="rtbene_ros" exec="observer" output="screen" respawn="true" respawn_delay="2.0">
        <param from="$(var config)"/>
      </node>
      <node pkg="rtbene_ros" exec="hri_publisher" output="screen" respawn="true" respawn_delay="2.0">
        <param from="$(var config)"/>
      </node>
      <node pkg="rtbene_ros" exec="visualiser" output="screen" respawn="true" respawn_delay="2.0">
        <param from="$(var config)"/>
      </node>
    </group>
  </group>
</launch>
