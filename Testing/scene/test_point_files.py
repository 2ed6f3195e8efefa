"""Markups as people save them."""

import json

import numpy as np
import pytest
import slicer

import nerve_tracker as nt
from nerve_tracker.scene import files, markups
from nerve_tracker.scene.point_files import read_point_file

RAS = [[1.5, -2.25, 3], [4, 5.5, -6]]
HEAD = "# Markups fiducial file version = 5.10\n# CoordinateSystem = LPS\n# columns = id,x,y,z,ow,ox,oy,oz,vis,sel\n"
ROWS = (
    '1,-1.5,2.25,3,0,0,0,1,1,1,0,"é, left",,,2,0\n2,0,0,0,0,0,0,1,1,1,0,b,,,0,0\n3,-4,-5.5,-6,0,0,0,1,1,1,0,c,,,2,0\n'
)


def as_json(*points, copies=1, **keys):
    markup = {"type": "Curve", "controlPoints": [{"position": point} for point in points], **keys}
    return json.dumps({"markups": [markup] * copies})


@pytest.mark.parametrize("system", ["RAS", "LPS"])
@pytest.mark.parametrize(
    ("kind", "name"), [("Fiducial", "a.fcsv"), ("Fiducial", "a.mrk.json"), ("Curve", "a.mrk.json")]
)
def test_what_slicer_writes_is_read_without_its_unplaced_points(scene, points, tmp_path, capfd, system, kind, name):
    node = points([RAS[0], [9, 9, 9], [8, 8, 8], RAS[1]], f"vtkMRMLMarkups{kind}Node")
    node.UnsetNthControlPointPosition(1)
    node.SetNthControlPointPositionMissing(2)
    storage = scene.AddNewNodeByClass(f"vtkMRMLMarkups{'Fiducial' if name == 'a.fcsv' else 'Json'}StorageNode")
    storage.SetCoordinateSystem(getattr(slicer.vtkMRMLStorageNode, f"CoordinateSystem{system}"))
    storage.SetFileName(str(tmp_path / name))
    assert storage.WriteData(node)
    capfd.readouterr()  # Slicer warns that .fcsv is old
    assert markups.read_points(files.load_markups(scene, tmp_path / name)).tolist() == RAS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.FCSV", (HEAD + "\n" + ROWS + ",,,\n").replace("\n", "\r\n")),
        ("a.fcsv", (HEAD + ROWS).replace(",", ";").replace(".", ",")),
        ("a.fcsv", (HEAD + ROWS).replace(",", "\t")),
        ("a.fcsv", "# CoordinateSystem = 0,,,\nid,X,Y,Z\na, 1.5, -2.25, 3\nb, 4, 5.5, -6"),
        ("a.mrk.json", as_json(*RAS, coordinateSystem="ras")),
        ("a.json", as_json(*(np.array(RAS) * [-1000, -1000, 1000]).tolist(), coordinateUnits="um")),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, name, text, encoding):
    (tmp_path / name).write_bytes(text.encode(encoding))
    assert read_point_file(tmp_path / name) == pytest.approx(np.array(RAS))


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.fcsv", ROWS, "LPS or RAS"),
        ("a.fcsv", HEAD.replace("LPS", "2") + ROWS, "LPS or RAS"),
        ("a.fcsv", HEAD + ROWS.replace("2.25", "n/a"), "Line 4"),
        ("a.fcsv", HEAD + ROWS + "4,1,2,3", "cut short"),
        ("a.mrk.json", as_json(*RAS)[:-9], "Cannot read"),
        ("a.mrk.json", as_json(*RAS).replace('"position"', '"positionStatus": "set", "position"', 1), "Cannot read"),
        ("a.mrk.json", as_json(*RAS, copies=2), "2 markups"),
        ("a.mrk.json", as_json(RAS[0], type="ROI"), "ROI"),
        ("a.mrk.json", as_json([1, 2], [3, 4]), "three finite numbers"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_cause(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text, "utf-8")
    with pytest.raises(nt.InputError, match=cause):
        read_point_file(tmp_path / name)
