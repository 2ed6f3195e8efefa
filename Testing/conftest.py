"""Fixtures that several folders of tests share."""

from dataclasses import replace

import numpy as np
import pytest

import nerve_tracker as nt
from nerve_tracker import phantoms
from nerve_tracker.worker import Worker


def pytest_addoption(parser):
    parser.addoption("--arrays-only", action="store_true", help="run only the array library's tests")


def pytest_ignore_collect(collection_path, config):
    beyond = collection_path.name in ("cli", "desktop", "released", "scene", "training")
    return (beyond and config.getoption("--arrays-only")) or None


@pytest.fixture(scope="session")
def spine():
    """The sample scan."""
    return phantoms.lumbar_scan()


@pytest.fixture(scope="session")
def routine():
    """Three axial slabs with gaps, and a sagittal series after a movement."""
    return phantoms.lumbar_study(0, gap_mm=5)


@pytest.fixture(scope="session")
def write_study(write_dicom, routine):
    """Write `routine` as a clinic sends it. Returns the folder."""

    def write(folder, **tags):
        for number, (name, slabs) in enumerate(routine.series.items(), start=2):
            own = {"SeriesInstanceUID": f"1.2.{number}", "SeriesDescription": name[-2:], "StudyInstanceUID": "1.9"}
            for n, slab in enumerate(slabs):
                write_dicom(slab, folder / f"{number}-{n}", number, SliceThickness=slab.thickness_mm, **own | tags)
        return folder

    return write


@pytest.fixture
def reopen(tmp_path):
    """Read a .mrb file into a new scene."""

    def read(path):
        import slicer

        from nerve_tracker.scene import files

        scene, cache, manager = files.new_scene(), slicer.vtkCacheManager(), slicer.vtkDataIOManager()
        cache.SetRemoteCacheDirectory(str(tmp_path / "unpacked"))
        manager.SetCacheManager(cache)
        scene.SetDataIOManager(manager)
        assert scene.ReadFromMRB(str(path), False)
        return scene

    return read


@pytest.fixture(scope="session")
def worker():
    """One worker process for all tests, since each new one loads the kernels again."""
    with Worker() as worker:
        yield worker


@pytest.fixture(scope="session")
def write_dicom():
    """Write a scan as a DICOM series, in files whose names and numbers are shuffled. Returns them in spatial order."""
    from pydicom import Dataset, uid

    def write(volume, folder, number=3, **tags):
        folder.mkdir(parents=True, exist_ok=True)
        lps, series, paths = volume.ijk_to_ras[:3] * [[-1], [-1], [1]], uid.generate_uid(), []
        for k, place in enumerate(np.random.default_rng(number).permutation(len(volume.array)).tolist()):
            image = Dataset()
            image.SOPClassUID, image.Modality, image.PatientName = uid.MRImageStorage, "MR", "Doe^Jane"
            image.SeriesInstanceUID, image.SeriesNumber, image.InstanceNumber = series, number, place
            image.ImagePositionPatient = (lps[:, 3] + k * lps[:, 2]).round(3).tolist()
            image.ImageOrientationPatient = (lps[:, :2] / volume.spacing[:2]).T.ravel().round(7).tolist()
            image.PixelSpacing, image.SliceThickness = volume.spacing[1::-1].round(7).tolist(), 9
            image.set_pixel_data(volume.array[k].astype("int16"), "MONOCHROME2", 16)
            image.update(tags)
            paths.append(folder / f"IM{number}-{tags.get('EchoTime', 0)}-{place}")
            image.save_as(paths[-1], enforce_file_format=True)
        return paths

    return write


@pytest.fixture(scope="session")
def tube():
    """Build a straight nerve down the S axis from the origin, whose radius is a function of the distance along it."""

    def build(radius=lambda at: 1.5 + 0 * at, length=90.0, **changes):
        at = np.arange(0, length + 0.1, 0.5)
        return replace(nt.Nerve.around(at[:, None] * [0, 0, -1], radius(at)), **changes)

    return build


@pytest.fixture(scope="session")
def ramp():
    """A scan around `tube`, with voxels of 0.5 × 0.5 × 1 mm, whose value is R + 2 A + 3 S."""
    ijk_to_ras = np.diag([0.5, 0.5, 1, 1])
    ijk_to_ras[:3, 3] = -14.9, -14.8, -110.2
    grid = nt.Volume(np.zeros((120, 60, 60)), ijk_to_ras)
    return nt.Volume(grid.to_ras(np.stack(np.indices(grid.array.shape), axis=-1)) @ [1, 2, 3], ijk_to_ras)


@pytest.fixture(scope="session")
def showing(ramp):
    """Build a noisy scan on the grid of `ramp`, in which a `tube` is dark on a bright ground."""
    from scipy import ndimage

    points = ramp.to_ras(np.moveaxis(np.indices(ramp.array.shape), 0, -1))

    def build(nerve, noise=2.0, seed=0):
        heights, order = nerve.centerline[:, 2], np.argsort(nerve.centerline[:, 2])
        depth = np.interp(points[..., 2], heights[order], nerve.radii[order]) - np.hypot(*points.T[:2]).T
        image = ndimage.gaussian_filter(100 - 70 * (0.5 + 2 * depth).clip(0, 1), (0, 0.5, 0.5))
        return nt.Volume(image + np.random.default_rng(seed).normal(0, noise, image.shape), ramp.ijk_to_ras)

    return build


@pytest.fixture(scope="session")
def measured(showing):
    return lambda nerve: nt.measure(nerve, showing(nerve))
