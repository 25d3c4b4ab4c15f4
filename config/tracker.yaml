# Every parameter of the tracker node, at its default.
# Keep the key /** : a key with the node's name is silently ignored under a namespace.
/**:
  ros__parameters:
    image_transport: raw  # raw reads <image>; compressed reads <image>/compressed. (raw, compressed)
    tracker: fusion  # The tracking method. (fusion, hcft, dcpf, two_stream)
    initial_roi: ""  # A box x,y,w,h to start on in the first frame. Empty: wait.
    frame_timeout: 1.0  # Seconds of wall time without a frame until the target is reported lost. (0.1 to 3600)
    autostart: true  # Configure and activate without a lifecycle manager.

    rectified: false  # The image is rectified: use camera_info's P, not K and D.
    depth_tolerance: 0.016  # Seconds by which the stamps of an image and its depth may differ. (0 to 1)
    depth_scale: 0.0  # Metres in one unit of depth. 0: 0.001 for 16UC1, and 1 for 32FC1. (0 to 1000)
    min_depth: 0.05  # Metres. Anything nearer is no reading. (0 to 1000)
    max_depth: 40.0  # Metres. Anything further is no reading. (0 to 100000)
    target_frame: ""  # The TF frame of ~/pose and ~/odometry, such as odom.

    max_targets: 8  # Targets followed at once. (1 to 64)
    history_seconds: 2.0  # How old the frame of a stamped box may be. (0 to 60)
    history_megabytes: 96  # The most memory for those frames. Older ones shrink to fit. (1 to 8192)
    detector_class: ""  # The class_id to take from the detector. Empty: any.
    detector_score: 0.5  # The lowest score to take from the detector. (0 to 1)
    detector_starts: once  # When the detector chooses a target: at the start and after ~/reset, never, or whenever there is none. (once, never, always)

    device: auto  # Where the networks run. auto takes a GPU that agrees with the CPU (fusion: and beats it). (auto, cpu, cuda)
    gpu_runtime: torch  # What runs the networks on a GPU. fusion takes the first two as onnx_cuda. (torch, cuda_graphs, onnx_cuda, tensorrt)
    threads: 1  # CPU threads for ONNX Runtime, torch and OpenCV. (1 to 64)
    seed: 0  # The same seed gives the same track. (0 to 2147483647)
    weights_dir: ""  # Folder of pretrained backbones, which fusion does not need. Empty: download and cache.
    lost_after: 1.0  # Seconds out of sight until occluded becomes lost. (0 to 3600)
    give_up_after: 30.0  # Seconds out of sight until the target is dropped. 0: never. (0 to 86400)

    # Each tracker takes only its own block. Uncomment what you want to change.

    # -- fusion --
    # preset: balanced  # Trades time against accuracy. (fast, balanced, accurate)
    # particles: 200  # Number of particles. (1 to 10000)
    # resample_below: 0.5  # Resample at this effective sample size, as a share of all. (0 to 1)
    # fusion_weights: ""  # A folder of retrained networks. Empty: those shipped.

    # -- hcft --
    # backbone: vgg16  # The pretrained CNN. (mobilenetv3, resnet18, vgg16, vgg19, alexnet)
    # layer_fusion: weighted_sum  # How the three layers' responses give one position. (weighted_sum, coarse_to_fine)
    # learning_rate: 0.01  # Each frame's share in the filters. (0 to 1)
    # channels: 0  # Principal components kept of each layer. 0: all channels. (0 to 64)

    # -- dcpf --
    # backbone: vgg16  # The pretrained CNN. (mobilenetv3, resnet18, vgg16, vgg19, alexnet)
    # layer_fusion: weighted_sum  # How the three layers' responses give one position. (weighted_sum, coarse_to_fine)
    # learning_rate: 0.01  # Each frame's share in the filters. (0 to 1)
    # channels: 0  # Principal components kept of each layer. 0: all channels. (0 to 64)
    # particles: 20  # Number of particles. (1 to 10000)
    # resample_below: 0.5  # Resample at this effective sample size, as a share of all. (0 to 1)
    # position_noise: 0.15  # Particles' scatter, in target sizes a frame. (0 to 2)
    # velocity_noise: 0.02  # Their change of speed, in the same unit. (0 to 2)
    # cnn_pass: shared  # One CNN pass that all particles' windows are cut from, or the paper's pass for each. (shared, per_particle)

    # -- two_stream --
    # backbone: mobilenetv3  # The pretrained CNN. (mobilenetv3, resnet18, vgg16, vgg19, alexnet)
    # head: svm  # Each stream's classifier: an SVM, or fully connected layers. (svm, fc)
    # candidates: 256  # Gaussian candidates a frame. (1 to 10000)
    # motion_weight: 0.2  # The motion stream's share in late fusion. 0: off. (0 to 1)
    # update_models: true  # Retrain the classifiers while tracking.
    # scales: 20  # Sizes tried at the chosen location. 1: a fixed size. (1 to 100)
