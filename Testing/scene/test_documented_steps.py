import re
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[2] / "docs" / "scripting.md"


def test_the_documented_workflow_runs(workflow, spine_node):
    _logic_example, steps, *_review = re.findall(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.S)
    exec(steps, {"workflow": workflow, "volumeNode": spine_node})
    (nerve,) = workflow.nerves
    assert (nerve.name, len(nerve.clicks), nerve.settings.max_gap_mm) == ("L5 right", 3, 5)
    assert nerve.result.nerve.arc_mm[-1] == pytest.approx(100, abs=1)
