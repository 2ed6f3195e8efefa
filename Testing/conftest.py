"""Fixtures that several folders of tests share."""

import pytest

from nerve_tracker import phantoms
from nerve_tracker.worker import Worker


@pytest.fixture(scope="session")
def spine():
    """The sample scan."""
    return phantoms.lumbar_scan()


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
