"""Every example in the manual is run: here, or for those that need the application, by Testing/desktop."""

import importlib.util
import re
import shlex
import shutil
from pathlib import Path

import pytest

from nerve_tracker import cli

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path.read_text("utf-8") for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
IN_SLICER = re.compile(r"\b(logic|workflow)\.")


def examples(language, page):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page], re.S)


LIBRARY = [
    pytest.param(code, id=f"{page}-{n}")
    for page in PAGES
    for n, code in enumerate(examples("python", page))
    if not IN_SLICER.search(code)
]
LINES = [line for page in PAGES for block in examples("sh", page) for line in block.splitlines()]


@pytest.mark.parametrize("code", LIBRARY)
def test_a_library_example_runs(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(code, {})


def test_the_desktop_tests_run_every_page_that_has_an_example_for_slicer():
    checks = (ROOT / "Testing/desktop/in_slicer.py").read_text("utf-8")
    pages = [page for page in PAGES if any(map(IN_SLICER.search, examples("python", page)))]
    assert pages and all(f'"{page}"' in checks for page in pages)


@pytest.mark.skipif(not importlib.util.find_spec("slicer_core"), reason="the command needs slicer-core")
def test_the_commands_run_in_the_order_of_their_page(tmp_path, monkeypatch):
    assert cli.main(["demo", "--out", str(tmp_path / "demo")]) == 0
    monkeypatch.chdir(tmp_path / "demo")
    write_the_users_files()
    commands = [line for block in examples("sh", "command-line.md") for line in block.splitlines()]
    assert len(commands) > 7
    for line in commands:
        if line.startswith("nerve-tracker compare"):  # it speaks of the first examples' files again
            monkeypatch.chdir(tmp_path / "demo")
        for name, *arguments in map(shlex.split, re.sub(r"\[.*\]", "", line).split("&&")):
            if name == "cd":
                monkeypatch.chdir(*arguments)
            else:
                assert name == "nerve-tracker" and cli.main(arguments) == 0, line


def write_the_users_files():
    from nerve_tracker.scene import files

    Path("study/p01").mkdir(parents=True)
    Path("study/table.csv").write_text(examples("csv", "command-line.md")[0])
    files.save_node(files.load_volume(scene := files.new_scene(), Path("sample.nrrd")), Path("study/p01/t2.nii.gz"))
    for side in ("left", "right"):
        shutil.copy("seeds.mrk.json", f"study/p01/l5-{side}.mrk.json")
    scene.Clear(True)


def test_every_script_that_the_manual_names_exists():
    scripts = {name for text in PAGES.values() for name in re.findall(r"python3? ([\w/]+\.py)", text)}
    assert len(scripts) > 3 and all((ROOT / name).is_file() for name in scripts)


def test_the_readme_and_the_command_give_the_same_line_to_install_it():
    assert cli.INSTALL in LINES and cli.INSTALL in PAGES["README.md"]
