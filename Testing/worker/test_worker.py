import os
import pickle
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import numpy as np
import pytest

import nerve_tracker as nt
from nerve_tracker.worker import MissingPackageError, Worker, WorkerError, wire


@pytest.fixture
def own_worker():
    with Worker() as worker:
        yield worker


def test_calls_run_in_one_other_process(worker):
    first, second = (worker.submit("os:getpid").result() for _ in range(2))
    assert first == second != os.getpid()


@pytest.mark.parametrize("dtype", ["?", "u1", ">i2", "f4", "f8"])
def test_arrays_of_any_type_and_layout_come_back_equal(worker, dtype):
    array = np.random.default_rng(0).integers(0, 100, (4, 5, 6)).astype(dtype)
    for sent in (array, array.T, array[::2, ::-1], array[:0], array[0, 0, 0]):
        np.testing.assert_array_equal(worker.submit("copy:copy", sent).result(), sent)


def test_the_wire_names_nothing_inside_numpy(spine):
    stream = BytesIO()
    wire.send(stream, (spine.nerves[0].nerve, np.float64(2)))
    assert b"numpy" not in stream.getvalue()
    nerve, number = pickle.loads(stream.getvalue())
    np.testing.assert_array_equal(nerve.wall, spine.nerves[0].nerve.wall)
    assert number == 2


def test_a_scan_is_sent_once_and_another_replaces_it(worker):
    first, second = (nt.Volume(np.full((2, 2, 2), value), np.eye(4)) for value in (1, 2))
    assert worker.submit("copy:copy", first).result().array.max() == 1
    first.array[:] = 9  # the worker can only still hold 1 if nothing is sent
    assert worker.submit("copy:copy", x=first).result().array.max() == 1
    assert worker.submit("copy:copy", second).result().array.max() == 2
    assert worker.submit("copy:copy", first).result().array.max() == 9


def test_errors_keep_their_kind_or_are_reworded(worker):
    with pytest.raises(nt.InputError, match="particles"):
        worker.submit("nerve_tracker:Settings", particles=1).result()
    with pytest.raises(MissingPackageError, match="no_such_package"):
        worker.submit("no_such_package:run").result()
    with pytest.raises(WorkerError, match="ZeroDivisionError"):
        worker.submit("operator:truediv", 1, 0).result()


def test_printing_does_not_garble_replies(worker):
    assert worker.submit("builtins:print", "noise", flush=True).result() is None
    assert worker.submit("os:write", 1, b"noise").result() == 5


def test_progress_is_reported(worker):
    job = worker.submit("nerve_tracker.tracking:warm_up", progress=True)
    job.result()
    assert job.progress == 1


def test_a_death_fails_the_waiting_jobs_and_the_next_call_works(own_worker, spine):
    own_worker.submit("builtins:id", spine.volume).result()
    for job in [own_worker.submit("os:_exit", 3), own_worker.submit("os:getpid")]:
        with pytest.raises(WorkerError, match="stopped unexpectedly"):
            job.result()
    assert own_worker.submit("copy:copy", spine.volume).result().array.shape == spine.volume.array.shape


def test_stopping_ends_the_work_itself(own_worker, tmp_path):
    own_worker.submit("os:getpid").result()
    job = own_worker.submit("time:sleep", 0.3)
    own_worker.submit("os:mkdir", str(tmp_path / "late"))
    assert not job.wait(0.05)
    own_worker.stop()
    with pytest.raises(WorkerError, match="Cancelled"):
        job.result()
    time.sleep(0.6)
    assert not (tmp_path / "late").exists()


def test_threads_each_get_their_own_answers(worker):
    with ThreadPoolExecutor(8) as pool:
        answers = pool.map(lambda n: worker.submit("operator:neg", n).result(), range(200))
    assert list(answers) == [-n for n in range(200)]


def test_a_missing_interpreter_or_an_unsendable_argument_is_a_clear_error(own_worker):
    with pytest.raises(WorkerError, match="Could not start"):
        Worker("no-such-python").submit("os:getpid").result()
    with pytest.raises(WorkerError, match="cannot be sent"):
        own_worker.submit("copy:copy", lambda: 0).result()


def test_packages_are_installed_whole_into_a_private_folder_that_comes_first(tmp_path):
    pytest.importorskip("pip")
    requirements, target = tmp_path / "requirements.txt", tmp_path / "private é" / "packages"
    requirements.write_text("--no-index\n--find-links .\npytest==0.1\n")

    def install():
        with Worker() as installer:
            installer.submit("nerve_tracker.worker.packages:install", str(requirements), str(target)).result()

    with pytest.raises(WorkerError, match="try again"):
        install()
    assert not list(target.parent.iterdir())

    with zipfile.ZipFile(tmp_path / "pytest-0.1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("pytest.py", "def origin(): return 'private'")
        wheel.writestr("pytest-0.1.dist-info/METADATA", "Metadata-Version: 2.1\nName: pytest\nVersion: 0.1\n")
        wheel.writestr("pytest-0.1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("pytest-0.1.dist-info/RECORD", "")
    install()
    with Worker(packages=[target]) as user:
        assert user.submit("pytest:origin").result() == "private"
