import base64
import csv
import io
import re
from datetime import date
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import nerve_tracker as nt
from nerve_tracker.measures import EditedNerve, contact
from nerve_tracker.phantoms.shapes import bump
from nerve_tracker.report import Entry, report_files, write_report

LOST = (nt.StopReason.SCAN_EDGE, nt.StopReason.LOST)


@pytest.fixture
def entry(tube, showing):
    def build(name, nerve=None, doubts=(), scan=None, **more):
        scan = scan or showing(nerve or tube())
        return Entry(name, nt.measure(nerve or tube(), scan), scan, doubts, nt.Settings(max_gap_mm=7.5), **more)

    return build


def body(files):
    return ElementTree.fromstring(re.search(rb"<body>.*</body>", files["report.html"], re.S)[0])


def words(element):
    return "".join(element.itertext())


def rows(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def test_left_stands_beside_right_with_the_same_figures_in_page_and_tables(entry, tube):
    narrowed = tube(lambda at: 1.5 * np.sqrt(1 - 0.51 * bump(at - 30, 8)))
    files = report_files([entry("L5 right"), entry("L4 left"), entry("L5 left", narrowed)])
    pair, single, method = body(files).findall("section")
    assert [words(title) for title in pair.iter("h2")] == ["L5 left", "L5 right"]
    assert ["Area lost (%)", "50", "–", "", ""] in [[words(cell) for cell in row] for row in pair.iter("tr")]
    assert len(list(single.iter("svg"))) == 1
    assert "max_gap_mm 7.5" in words(method)
    assert nt.__version__ in words(body(files))
    assert float(rows(files["measures.csv"])[2]["Area lost (%)"]) == 50
    assert len(rows(files["profiles.csv"])) == 3 * 181
    assert {row["Left nerve"] for row in rows(files["left-right.csv"])} == {"L5 left"}


def test_doubts_losses_gaps_and_edits_reach_the_page_and_the_table(entry, tube):
    nerve = EditedNerve.of(tube(stop_reasons=LOST, confidence=1.0 * (abs(np.arange(181) - 60) > 4)))
    files = report_files([entry("a", nerve, [nt.Doubt(nt.DoubtKind.RIVAL, np.array([0, 0, -50]))])])
    (row,) = rows(files["measures.csv"])
    for text in (words(body(files)), " ".join(row.values())):
        assert "a rival tract parts at 50 mm (slice 60 from the top)" in text
        assert "lost at 90 mm (slice 100 from the top), and not assessed beyond" in text
        assert "not seen for 4 mm at 30 mm" in text
    assert (row["Needs pick"], row["Edited"], row["Last end"]) == ("yes", "yes", "evidence ends")
    assert "Edited" in words(body(files))
    assert b"nan" not in re.sub(rb'"data:[^"]*"', b"", files["report.html"] + files["profiles.csv"]).lower()


@pytest.mark.parametrize("name", ["=1+1", '"><script>x</script>', "@a,b", "-é"])
def test_names_stay_text(entry, ramp, name):
    near = contact(entry("a").measures, ramp.array > 20, ramp)
    files = report_files([entry(name, contacts={name: near})], {name: name})
    assert words(body(files).find(".//section//h2")) == name
    assert not list(body(files).iter("script"))
    (row,) = rows(files["measures.csv"])
    assert row["Nerve"].removeprefix("'") == name
    assert f"Distance to {name} (mm)" in row
    assert not any(text.startswith(("=", "@", "-")) for text in (*row, *row.values()))


@pytest.mark.parametrize("turned", [False, True])
def test_the_page_holds_its_own_pictures_as_radiologists_hang_them(entry, tube, ramp, turned):
    """The ramp is brighter towards the right, the front and the head."""
    page = body(report_files([entry("a", tube().reversed() if turned else tube(), scan=ramp)]))
    sources = [element.get("href").removeprefix("data:image/png;base64,") for element in page.iter("image")]
    overview, native, strip, _, section = (
        np.array(Image.open(io.BytesIO(base64.b64decode(one))), float) for one in sources
    )
    for picture in (overview, native, section):
        row, column = np.array(picture.shape) // 2
        assert picture[row - 9, column] > picture[row + 9, column]
        assert picture[row, column - 9] >= picture[row, column + 9] + (picture is not overview)
    assert (strip[:, 0].mean() > strip[:, -1].mean()) != turned
    assert [words(letters) for letters in page.iter("g") if len(letters) == 4] == ["RLSI", "RLAP", "RLAP"]


def test_the_page_leads_with_the_levels_and_says_what_is_missing(entry, tube):
    lower = tube(lambda at: 1.5 * np.sqrt(1 - 0.51 * bump(at - 30, 8)))
    entries = [entry("L5 left", lower), entry("L4 right", tube(length=50))]
    page = body(files := report_files(entries, left_out={"L5 right": "Its segment is empty."}))
    head, *levels = ([words(cell) for cell in row] for row in page.find(".//table").iter("tr"))
    assert head == ["Level", "Left", "Right"] and [row[0] for row in levels] == ["L4", "L5"]
    assert levels[0][1] == "Not traced." and "none in the" in levels[0][2] and "segment is empty" in levels[1][2]
    assert "about 50%" in levels[1][1] and "slice 40 from the top" in levels[1][1]
    assert "L4 left: not traced" in words(page.find("ul")) and date.today().isoformat() in words(page)
    assert "max_gap_mm" in words(page[-1].find("details")) and "pick" not in words(page)
    assert rows(files["measures.csv"])[-1]["Narrowing"] == "not measured. Its segment is empty."


def test_a_report_is_replaced_only_when_asked_and_then_whole(entry, tmp_path):
    write_report([entry("L5 left"), entry("L5 right")], tmp_path)
    with pytest.raises(nt.InputError, match="already holds"):
        write_report([entry("b")], tmp_path)
    with pytest.raises(nt.InputError, match="no nerve"):
        write_report([], tmp_path, overwrite=True)
    write_report([entry("b")], tmp_path, overwrite=True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["measures.csv", "profiles.csv", "report.html"]
