from commands import rtbene


def test_all_is_well_with_a_clip(clip):
    finished = rtbene("doctor", clip)
    assert finished.returncode == 0
    assert "gives 640x360, faces in view: 1" in finished.stdout


def test_each_fault_is_named_and_nothing_is_downloaded(tmp_path):
    finished = rtbene("doctor", "/dev/video99", "--model-folder", tmp_path)
    assert finished.returncode == 1
    assert "FAULT models: the face models are missing" in finished.stdout
    assert "FAULT camera: cannot open the camera /dev/video99" in finished.stdout
    assert not list(tmp_path.iterdir())
