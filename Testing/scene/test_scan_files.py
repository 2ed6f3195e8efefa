"""Scans and masks as hospitals have them."""

import shutil

import numpy as np
import pydicom
import pytest
from scipy.spatial.transform import Rotation

import nerve_tracker as nt
from nerve_tracker.dicom import slices as dicom_slices
from nerve_tracker.scene import files
from nerve_tracker.scene.scan import Scan, add_volume

PLACE = np.eye(4)
PLACE[:3] = np.c_[Rotation.from_rotvec([0.3, -1.1, 0.5]).as_matrix() * [0.5, 0.7, 2.5], [31, -42, 53]]
SCAN = nt.Volume(np.random.default_rng(0).integers(0, 4, (6, 30, 40), "int16"), PLACE)
ENDINGS = ["nrrd", "nhdr", "mha", "mhd", "nii", "nii.gz", "hdr"]


@pytest.fixture
def scene():
    return files.new_scene()


@pytest.fixture
def check(scene):
    def reads_as(path, expected=SCAN, series=None):
        volume = Scan(files.load_volume(scene, path, series)).volume
        assert np.array_equal(volume.array, expected.array)
        assert volume.ijk_to_ras == pytest.approx(expected.ijk_to_ras, abs=1e-3)

    return reads_as


def text(numbers, separator=" "):
    return separator.join(map(str, np.ravel(numbers)))


def write_frames(path, count, sizes="40 30 6"):
    if path.suffix == ".nrrd":
        axes = " ".join(f"({text(axis, ',')})" for axis in PLACE[:3, :3].T)
        header = (
            f"NRRD0004\ntype: short\ndimension: 4\nspace: right-anterior-superior\nsizes: {sizes} {count}\n"
            f"space directions: {axes} none\nkinds: domain domain domain list\nendian: little\nencoding: raw\n"
            f"space origin: ({text(PLACE[:3, 3], ',')})\n\n"
        )
    else:
        lps, axes = PLACE[:3] * [[-1], [-1], [1]], np.eye(4)
        axes[:3, :3] = (lps[:, :3] / SCAN.spacing).T
        header = (
            f"ObjectType = Image\nNDims = 4\nTransformMatrix = {text(axes)}\nOffset = {text(lps[:, 3])} 0\n"
            f"ElementSpacing = {text(SCAN.spacing)} 1\nDimSize = {sizes} {count}\nElementType = MET_SHORT\n"
            "ElementDataFile = LOCAL\n"
        )
    path.write_bytes(header.encode() + SCAN.array.tobytes() * count)


def cut(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_file_is_read_whole_or_refused_as_a_scan_and_as_a_mask(scene, check, tmp_path, ending):
    path = tmp_path / f"a scan é.{ending}"
    files.save_node(add_volume(scene, SCAN, "scan"), path)
    check(path)
    assert files.load_segmentation(scene, path).GetSegmentation().GetNumberOfSegments() == 3
    cut(max(tmp_path.iterdir(), key=lambda part: part.stat().st_size))
    for load in (files.load_volume, files.load_segmentation):
        with pytest.raises(nt.InputError, match=r"cut short|whole"):
            load(scene, path)


@pytest.mark.parametrize("name", ["a.nrrd", "a.mha"])
def test_one_frame_is_a_scan_and_several_are_not(scene, check, tmp_path, name):
    write_frames(tmp_path / name, 1)
    check(tmp_path / name)
    write_frames(tmp_path / name, 2)
    with pytest.raises(nt.InputError, match="one value a voxel"):
        check(tmp_path / name)


def test_a_nifti_file_of_one_frame_is_a_scan(scene, check, tmp_path):
    files.save_node(add_volume(scene, SCAN, "scan"), path := tmp_path / "a.nii")
    data = path.read_bytes()
    path.write_bytes(data[:40] + np.array([4, 40, 30, 6, 1], "<i2").tobytes() + data[50:])
    check(path)


def test_layers_of_segments_are_read_whole_or_refused(scene, tmp_path):
    write_frames(path := tmp_path / "a.seg.nrrd", 2)
    assert files.load_segmentation(scene, path).GetSegmentation().GetNumberOfSegments() == 6
    cut(path)
    with pytest.raises(nt.InputError, match="whole"):
        files.load_segmentation(scene, path)


def test_a_scan_past_the_limit_is_refused_from_its_header(check, tmp_path):
    write_frames(tmp_path / "a.nrrd", 1, "2000 2000 2000")
    with pytest.raises(nt.InputError, match="Crop it"):
        check(tmp_path / "a.nrrd")
    with pytest.raises(nt.InputError, match="Crop it"):
        nt.Volume(np.broadcast_to(np.uint8(0), (2000, 2000, 2000)), PLACE)


def test_a_series_is_found_among_other_files_and_copies(check, write_dicom, tmp_path):
    paths = write_dicom(SCAN, tmp_path / "étude 1/DICOM")
    shutil.copy(paths[2], paths[2].with_name("copy.dcm"))
    (tmp_path / "README.txt").write_text("viewer")
    write_dicom(SCAN, tmp_path / "screenshots", 99, ImagePositionPatient=None)
    check(tmp_path)
    check(paths[2])


def test_a_tilted_compressed_and_rescaled_series_is_exact(check, write_dicom, tmp_path):
    tilted = PLACE.copy()
    tilted[:, 2] += tilted[:, 1]
    for path in write_dicom(nt.Volume(SCAN.array, tilted), tmp_path, RescaleSlope=2, RescaleIntercept=-1):
        image = pydicom.dcmread(path)
        image.compress(pydicom.uid.RLELossless)
        image.save_as(path)
    check(tmp_path, nt.Volume(2 * SCAN.array - 1, tilted))
    cut(path)
    with pytest.raises(nt.InputError, match="cut short"):
        check(tmp_path)


def test_an_enhanced_file_is_placed_frame_by_frame(check, write_dicom, tmp_path):
    def group(source, **sequences):
        item = pydicom.Dataset()
        for sequence, keyword in sequences.items():
            item.update({sequence: [pydicom.Dataset({(element := source[keyword]).tag: element})]})
            del source[keyword]
        return item

    order = [3, 0, 5, 1, 2, 4]
    image, *_ = slices = [pydicom.dcmread(path) for path in write_dicom(SCAN, tmp_path / "classic")]
    image.PerFrameFunctionalGroupsSequence = [
        group(slices[k], PlanePositionSequence="ImagePositionPatient") for k in order
    ]
    image.SharedFunctionalGroupsSequence = [
        group(image, PlaneOrientationSequence="ImageOrientationPatient", PixelMeasuresSequence="PixelSpacing")
    ]
    image.SOPClassUID = pydicom.uid.EnhancedMRImageStorage
    image.set_pixel_data(SCAN.array[order], "MONOCHROME2", 16)
    image.save_as(tmp_path / "enhanced.dcm", enforce_file_format=True)
    check(tmp_path / "enhanced.dcm")


def test_several_series_and_echoes_are_listed_to_choose_from(check, write_dicom, tmp_path):
    late, other, series = nt.Volume(SCAN.array + 5, PLACE), nt.Volume(SCAN.array + 9, PLACE), "1.2.3"
    write_dicom(SCAN, tmp_path, EchoTime=9, SeriesInstanceUID=series)
    late_files = write_dicom(late, tmp_path, EchoTime=80, SeriesInstanceUID=series)
    write_dicom(other, tmp_path, 12, SeriesDescription="T2 SPACE")
    for choice in (None, "7"):
        with pytest.raises(nt.InputError, match=r"(?s)--series.*3\.1 .*3\.2 .*12  T2 SPACE +40 x 30 x 6"):
            check(tmp_path, series=choice)
    check(tmp_path, SCAN, "3.1")
    check(tmp_path, other, "t2 space")
    check(late_files[4], late)
    late_files[0].unlink()
    with pytest.raises(nt.InputError, match="no single series"):
        check(tmp_path, series="3")


def shift(path):
    image = pydicom.dcmread(path)
    image.ImagePositionPatient = (np.array(image.ImagePositionPatient, float) + 0.3).round(3).tolist()
    image.save_as(path)


@pytest.mark.parametrize(("harm", "cause"), [(lambda path: path.unlink(), "2 slabs"), (shift, "uneven"), (cut, "cut")])
def test_a_trained_models_series_is_never_stretched_or_left_blank(check, write_dicom, tmp_path, harm, cause):
    harm(write_dicom(SCAN, tmp_path)[2])
    with pytest.raises(nt.InputError, match=cause):
        check(tmp_path)


def test_a_folder_without_a_series_or_with_a_whole_archive_is_refused(check, write_dicom, tmp_path, monkeypatch):
    with pytest.raises(nt.InputError, match="no DICOM series"):
        check(tmp_path)
    write_dicom(SCAN, tmp_path)
    monkeypatch.setattr(dicom_slices, "MOST_FILES", 5)
    with pytest.raises(nt.InputError, match="one study"):
        check(tmp_path)
