import runpy

import numba

SOURCE = "from nerve_tracker.compiled.jit import kernel\n\n@kernel\ndef double(x):\n    return 2 * x\n"


def test_a_kernel_runs_where_neither_the_install_nor_the_home_folder_can_be_written(tmp_path, monkeypatch):
    (tmp_path / "kernels.py").write_text(SOURCE)
    (blocked := tmp_path / "__pycache__").touch()  # a file in a folder's place stops an administrator too
    for variable in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(variable, str(blocked))
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    assert runpy.run_path(str(tmp_path / "kernels.py"))["double"](4) == 8
