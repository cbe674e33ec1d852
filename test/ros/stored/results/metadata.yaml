rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  custom_data: null
  duration:
    nanoseconds: 1945131951
  files:
  - duration:
      nanoseconds: 1945131951
    message_count: 9
    path: results.mcap
    starting_time:
      nanoseconds_since_epoch: 1799063723145730268
  message_count: 9
  relative_file_paths:
  - results.mcap
  ros_distro: rosbags
  starting_time:
    nanoseconds_since_epoch: 1799063723145730268
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 1
    topic_metadata:
      name: /faces
      offered_qos_profiles: []
      serialization_format: cdr
      type: rtbene_ros/msg/FaceArray
      type_description_hash: 
        RIHS01_1f2b6f878d9162e0f26ddabb32dfdfe2e03b9aa19ae9fcd4b1aee2a83864bcb1
  - message_count: 1
    topic_metadata:
      name: /subjects
      offered_qos_profiles: []
      serialization_format: cdr
      type: rtbene_ros/msg/SubjectArray
      type_description_hash: 
        RIHS01_9171ddcb039591f87ea71566ed5040d95911d6f18f545795c2b0e702780991bc
  - message_count: 1
    topic_metadata:
      name: /subjects/blink
      offered_qos_profiles: []
      serialization_format: cdr
      type: rtbene_ros/msg/BlinkArray
      type_description_hash: 
        RIHS01_62afb7a3542b9eec682c87d96d3aeb61aac9b852d67f3c8493ca5504d71deba2
  - message_count: 1
    topic_metadata:
      name: /subjects/blink_events
      offered_qos_profiles: []
      serialization_format: cdr
      type: rtbene_ros/msg/BlinkEvent
      type_description_hash: 
        RIHS01_398e0c03cc7a8c54e34eabcdad38314841f3ab3c9ec01c4edfd8886abdc72cd4
  - message_count: 1
    topic_metadata:
      name: /subjects/gaze
      offered_qos_profiles: []
      serialization_format: cdr
      type: rtbene_ros/msg/GazeArray
      type_description_hash: 
        RIHS01_01a11ee355a97161cc3c38cefbe8aea9c344b7d75d65ecd246557c12a1d25c5d
  - message_count: 1
    topic_metadata:
      name: /subjects/attention
      offered_qos_profiles: []
      serialization_format: cdr
      type: rtbene_ros/msg/AttentionArray
      type_description_hash: 
        RIHS01_ea1a708ba4a177920e0cb31275bd574bd87ea9ca8c8e3c5b98f819afa9ee245b
  - message_count: 1
    topic_metadata:
      name: /subjects/screen
      offered_qos_profiles: []
      serialization_format: cdr
      type: rtbene_ros/msg/ScreenPointArray
      type_description_hash: 
        RIHS01_89a6800d8cac19c353bb5dd97b58c5613310d82ae23405086bf4002cbfe87469
  - message_count: 1
    topic_metadata:
      name: /subjects/eye_regions
      offered_qos_profiles: []
      serialization_format: cdr
      type: rtbene_ros/msg/EyeRegionsArray
      type_description_hash: 
        RIHS01_6b06d23cec41317fab0f60aa76b285d5cef612b010a2a11b8eec39720784b37b
  - message_count: 1
    topic_metadata:
      name: /subjects/profiles
      offered_qos_profiles: []
      serialization_format: cdr
      type: rtbene_ros/msg/ProfileArray
      type_description_hash: 
        RIHS01_d39501ec6baf0642ba07787578d2d15bbbecc850ddf2ea2088bddc9642274493
  version: 9
