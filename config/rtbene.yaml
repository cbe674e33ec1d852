# Every parameter, at its default. Copy this file, and launch with config:=your_copy.yaml
# All can be changed while running, but for those marked as read at start.
/**:
  ros__parameters:
    # --- the nodes that run networks ---
    # Where the networks run. auto takes a GPU where it agrees with the CPU and is faster. (auto,
    # cpu, cuda; read at start)
    device: "auto"
    # What runs the networks. auto is LiteRT on a CPU and torch on a GPU. (auto, torch; read at
    # start)
    engine: "auto"
    # CPU threads for each network. (1 to 64; read at start)
    threads: 1
    # best takes the most accurate networks, some of them for non-commercial research only. open
    # takes only networks that anybody may ship. (best, open; read at start)
    weights: "best"
    # Folder of the downloaded face models. Empty: $RTBENE_MODELS, or the user's cache. (read at
    # start)
    model_folder: ""

    # --- the nodes that read images ---
    # Replaces the images' frame id. Empty: keep it, unless TF shows that it is not optical.
    optical_frame: ""

    # --- face_detector ---
    # What finds new faces. eye-localiser finds one person, near the camera, by the eyes alone.
    # (blazeface, s3fd, eye-localiser; read at start)
    detector: "blazeface"
    # Searches for new faces per second of image time. (0.1 to 120)
    detection_rate: 4.0
    # Least detector score of a proposal. (0.05 to 1)
    min_score: 0.45
    # Narrowest face to search for, in pixels. Larger values search large images faster.
    # (20 to 2000)
    min_face_width: 50

    # --- landmark_extractor ---
    # What follows a face. Only head-net follows one into profile; eye-localiser measures just the
    # eyes and the head's direction. (head-net, face-mesh, fan, eye-localiser; read at start)
    landmarks: "head-net"
    # File from `rtbene train head`. Empty: the shipped network. (read at start)
    head_model: ""
    # Diagonal field of view assumed for an uncalibrated camera, in degrees. (5 to 160)
    field_of_view: 70.0
    # Distance between the pupils, in metres. Sets the scale. (0.04 to 0.08)
    eye_distance: 0.063
    # Seconds for which a hidden face can get its id back. (0 to 30)
    memory: 6.0
    # Most faces followed at once. (1 to 256)
    max_subjects: 32
    # Know people again by their faces. Off, no face is ever described.
    recognition: true
    # Seconds after which somebody who has gone, and has no name, is forgotten. (10 to 86400)
    person_memory: 600.0
    # Folder of the named people. Empty: ~/.local/share/rtbene_ros/people. (read at start)
    people_folder: ""
    # Seconds without any life after which a face is taken for a picture. 0: never. (0 to 3600)
    picture_time: 10.0

    # --- blink_estimator ---
    # File from `rtbene train blink` or `rt-bene`, a folder of them as an ensemble, or
    # eye-aspect-ratio. Empty: the shipped network. (read at start)
    blink_model: ""
    # Probability above which an eye counts as closed. (0.01 to 0.99)
    closed_threshold: 0.5
    # Eyes shut for more seconds than this are a long closure. (0.1 to 5)
    max_blink_duration: 0.7
    # Seconds over which the blink rate and PERCLOS are taken. (15 to 3600)
    statistics_window: 60.0

    # --- gaze_estimator ---
    # File from `rtbene train gaze` or `rt-gene`, or a folder of them as an ensemble. Empty: the
    # shipped network. (read at start)
    gaze_model: ""
    # Seconds over which a fixation is averaged. 0: none. (0 to 5)
    smoothing: 0.25
    # Profile of everybody who has none bound. Empty: none.
    profile: ""
    # Folder of the profiles. Empty: ~/.local/share/rtbene_ros/profiles. (read at start)
    profile_folder: ""
    # A TF frame that stands still, for a camera that moves. Empty: the camera is fixed.
    fixed_frame: ""

    # --- attention_estimator ---
    # Size of the objects that people may look at, in metres. (0 to 5)
    target_radius: 0.1
    # TF frames that people may look at: a list, or separated by commas.
    targets: ""
    # A YAML file of named points and zones that stay with the camera. Empty: none.
    targets_file: ""

    # --- screen_estimator ---
    # Size of the screen's picture, in metres. (0.01 to 20)
    screen_width: 0.344
    screen_height: 0.194
    # Its size in pixels. (1 to 32768)
    screen_columns: 1920
    screen_rows: 1080
    # Metres from the picture's top edge up to the lens. (-20 to 20)
    camera_above: 0.01
    # Metres from its middle to the lens, to the viewer's right. (-20 to 20)
    camera_right: 0.0
    # A TF frame at the picture's top left: x right, y down, z into the screen. Empty: the camera
    # sits on the screen, as camera_above and camera_right say.
    screen_frame: ""
    # How the point on the screen is found: by the gaze ray, or by GazeEstimator's network.
    # (ray, gaze-estimator; read at start)
    screen_method: "ray"
    # File from `rtbene train screen`. Empty: the shipped network. (read at start)
    screen_model: ""

    # --- eye_segmenter ---
    # Also find the parts of the eyes, and the pupils. (read at start)
    eye_regions: false
    # File from `rtbene train regions` or `mask-rcnn`. Empty: the shipped network. (read at start)
    region_model: ""

    # --- observer ---
    # Seconds that a look must last. A shorter one is noise. (0 to 5; read at start)
    min_look: 0.1
    # Seconds that a fixation must last. (0.05 to 5; read at start)
    min_fixation: 0.2
    # Degrees that the ranges of yaw and pitch may add up to within a fixation. (0.1 to 90; read at
    # start)
    max_dispersion: 5.0

    # --- hri_publisher ---
    # Where the REP-155 topics go. /humans keeps them out of a namespace. (read at start)
    hri_namespace: "humans"

    # --- camera ---
    # A webcam's device or number, or a video file. (read at start)
    source: "/dev/video0"
    # The camera's calibration, as ROS, OpenCV or Kalibr saves it. (read at start)
    calibration: ""
    # The camera's optical frame. Empty: camera_optical_frame, after the namespace.
    frame_id: ""
    # A frame with x forward and z up, to publish on TF as the optical frame's parent. Empty: none.
    # webcam.launch.xml sets it to camera_link, for RViz.
    body_frame: ""
    # Image width to ask of a webcam, in pixels. (64 to 8192; read at start)
    width: 640
    # Image height to ask of a webcam, in pixels. (64 to 8192; read at start)
    height: 480
    # Most seconds of a video file played each second. 0: no limit. (0 to 100)
    speed: 1.0

    # --- visualiser ---
    # An .mp4 file to record the annotated image to. Empty: none. (read at start)
    video: ""
    # Length of the gaze markers, in metres. (0.01 to 10)
    ray_length: 0.4
