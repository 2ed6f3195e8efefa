import re
from pathlib import Path

import pytest

MODULE = Path(__file__).parents[1] / "NerveTracker"


@pytest.mark.parametrize(("variable", "pattern"), [("SCRIPTS", "**/*.py"), ("RESOURCES", "Resources/**/[!.]*.*")])
def test_cmake_lists_exactly_the_files_on_disk(variable, pattern):
    listed = re.search(rf"set\(MODULE_PYTHON_{variable}(.*?)\)", (MODULE / "CMakeLists.txt").read_text("utf-8"), re.S)
    assert sorted(listed[1].split()) == sorted(path.relative_to(MODULE).as_posix() for path in MODULE.glob(pattern))
