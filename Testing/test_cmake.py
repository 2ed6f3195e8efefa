import re
from pathlib import Path

import pytest

MODULE = Path(__file__).parents[1] / "NerveTracker"


@pytest.mark.parametrize(
    ("variable", "pattern"), [("SCRIPTS", "**/*.py"), ("RESOURCES", "Resources/**/[!.]*.* **/*.onnx")]
)
def test_cmake_lists_exactly_the_files_on_disk(variable, pattern):
    listed = re.search(rf"set\(MODULE_PYTHON_{variable}(.*?)\)", (MODULE / "CMakeLists.txt").read_text("utf-8"), re.S)
    on_disk = [path.relative_to(MODULE).as_posix() for part in pattern.split() for path in MODULE.glob(part)]
    assert sorted(listed[1].split()) == sorted(on_disk)
