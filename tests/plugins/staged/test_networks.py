"""The four networks, with their real weights. Mask R-CNN alone is untrained."""

import pickle

import cv2
import numpy as np
import pytest
import torch
from PIL import Image

import attnframe
from attnframe_staged import networks, objects
from attnframe_staged.faces import Faces
from attnframe_staged.objects import Objects
from attnframe_staged.regions import paint
from attnframe_staged.scene_context import SceneContext
from attnframe_staged.text import Text
from tests.plugins.staged.support import frame_of, peak_of

SIZE = (800, 600)
FACE_XY = (630, 125)
WORDS_XY = (175, 480)


@pytest.fixture(scope="module")
def poster(photo):
    """A portrait in the upper right and two words in the lower left."""
    picture = np.full((600, 800, 3), 200, np.uint8)
    picture[20:320, 500:756] = cv2.resize(photo, (256, 300), interpolation=cv2.INTER_AREA)
    return cv2.putText(picture, "FIRE EXIT", (60, 495), cv2.FONT_HERSHEY_SIMPLEX, 1.7, (0, 0, 0), 4)


def at(values, xy):
    return attnframe.resample(values, SIZE)[xy[1], xy[0]]


@pytest.mark.slow
@pytest.mark.parametrize(("feature", "xy"), [(Faces(), FACE_XY), (Text(), WORDS_XY)])
def test_faces_are_on_faces_and_text_on_text(poster, feature, xy):
    values = feature.compute(frame_of(poster))
    assert peak_of(values, SIZE) == pytest.approx(xy, abs=20)
    assert values.mean() < 0.04


@pytest.mark.slow
def test_a_name_tag_is_text_and_the_stars_of_a_flag_are_not(portrait):
    values = Text().compute(frame_of(np.asarray(Image.open(portrait))))
    assert values.any()
    assert not values[: len(values) // 2].any()


@pytest.mark.slow
@pytest.mark.parametrize("feature", [Objects(), SceneContext()])
def test_objects_and_context_are_on_the_portrait(poster, feature):
    values = feature.compute(frame_of(poster))
    x, y = peak_of(values, SIZE)
    assert 500 < x < 756
    assert 20 < y < 320
    assert at(values, (100, 100)) < 0.1 * values.max()


@pytest.mark.slow
@pytest.mark.parametrize("feature", [Faces(), Text(), Objects()])
def test_a_desert_has_no_face_text_or_object(data, feature):
    desert = np.asarray(Image.open(data / "siena12/STIMULI/desert.jpg"))
    assert not feature.compute(frame_of(desert)).any()


@pytest.mark.slow
@pytest.mark.parametrize("feature", [Faces(), Text(), Objects(), SceneContext()])
def test_a_blank_image_gives_an_empty_map(feature):
    assert not feature.compute(frame_of(np.full((60, 80, 3), (200, 90, 30), np.uint8))).any()


def test_a_sliver_has_no_face(photo):
    assert not Faces().compute(frame_of(cv2.resize(photo, (800, 10)))).any()


@pytest.mark.slow
@pytest.mark.parametrize("feature", [Faces(), Objects(), SceneContext()])
def test_maps_do_not_depend_on_the_number_of_threads(photo, feature):
    before, maps = torch.get_num_threads(), []
    try:
        for threads in 1, 2:
            torch.set_num_threads(threads)
            maps.append(feature.compute(frame_of(photo)))
            assert torch.get_num_threads() == threads
    finally:
        torch.set_num_threads(before)
    assert maps[0].tobytes() == maps[1].tobytes()


@pytest.mark.slow
def test_places365_is_the_wide_network(photo, places365):
    feature = SceneContext(network="places365", weights=places365)
    values = feature.compute(frame_of(photo))
    # The narrow network, which loads the same weights, would give 7 x 7.
    assert values.shape == (14, 14)
    assert np.array_equal(values, feature.compute(frame_of(photo)))


@pytest.fixture(scope="module")
def untrained_mask_rcnn(tmp_path_factory):
    """Torchvision's network as it is built for the released weights, and a file in their format."""
    from torchvision.models.detection import MaskRCNN
    from torchvision.models.detection._utils import overwrite_eps
    from torchvision.models.detection.backbone_utils import resnet_fpn_backbone

    torch.manual_seed(0)
    network = MaskRCNN(resnet_fpn_backbone(backbone_name="resnet50", weights=None), num_classes=91).eval()
    overwrite_eps(network, 0.0)
    for name, values in network.named_buffers():
        # So small a variance shows an eps that is not 0.
        values.fill_({"running_var": 1e-4, "weight": 5e-3}.get(name.rpartition(".")[2], 0))
    path = tmp_path_factory.mktemp("weights") / "mask_rcnn.pth"
    torch.save(network.state_dict(), path)
    return network, path


@pytest.mark.slow
def test_mask_rcnn_loads_as_torchvision_loads_it(photo, untrained_mask_rcnn):
    reference, path = untrained_mask_rcnn
    batch = networks.as_batch(cv2.resize(photo, (64, 64)), "cpu")
    with networks.serial_inference():
        ours, theirs = (each.backbone(batch)["0"] for each in (objects._mask_rcnn(path, "cpu"), reference))
    assert (ours - theirs).abs().max() < 1e-4 * theirs.abs().max()


@pytest.mark.slow
def test_the_papers_preset_runs_on_local_weights(portrait, places365, untrained_mask_rcnn):
    pipeline = attnframe.load("staged-paper").with_overrides(
        {
            "features.context.weights": str(places365),
            "features.objects": {"weights": str(untrained_mask_rcnn[1]), "long_side_px": 96},
        }
    )
    late = np.vstack([path[path[:, 2] > 2, :2] for path in pipeline.run(portrait).scanpaths])
    assert np.median(late, axis=0) == pytest.approx((260, 210), abs=50)


def test_confident_masks_become_a_map_that_lowers_large_objects():
    masks = torch.zeros(3, 1, 128, 128)
    masks[0, 0, 64:, :64], masks[1, 0, 70:80, 10:20], masks[2, 0, :20, 100:] = 0.6, 0.9, 0.9

    class Network:
        transform = type("Transform", (), {})()

        def __call__(self, batch):
            return [{"masks": masks, "scores": torch.tensor([0.99, 0.8, 0.3])}]

    found = objects.mask_rcnn_masks(Network(), np.zeros((128, 128, 3), np.uint8), 0.7, "cpu")
    expected = np.zeros((128, 128))
    expected[64:, :64], expected[70:80, 10:20] = (0.01 / 0.25) ** 0.5, 1
    assert paint(objects.by_area(found, 0.5), (128, 128)) == pytest.approx(expected)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("feature", "network"),
    [(SceneContext, "imagenet"), (SceneContext, "places365"), (Objects, "detr"), (Objects, "mask_rcnn")],
)
def test_weights_of_another_network_are_refused(photo, tmp_path, feature, network):
    from safetensors.torch import save_file

    save_file({"weight": torch.zeros(3)}, path := tmp_path / "other.bin")
    with pytest.raises(attnframe.WeightsError, match=r"other\.bin does not load"):
        feature(network=network, weights=path).compute(frame_of(photo))


@pytest.mark.slow
def test_only_the_published_file_is_read_as_a_full_pickle(tmp_path):
    torch.save({"folder": tmp_path}, path := tmp_path / "old.pth", _use_new_zipfile_serialization=False)
    assert networks.checkpoint(path, attnframe.file_digest(path)) == {"folder": tmp_path}
    with pytest.raises(pickle.UnpicklingError):
        networks.checkpoint(path, objects.MASK_RCNN_SHA256)
