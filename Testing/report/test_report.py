import base64
import csv
import io
import re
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
def entry(tube, ramp):
    def build(name, nerve=None, doubts=(), **more):
        return Entry(name, nt.measure(nerve or tube(), ramp), ramp, doubts, nt.Settings(max_gap_mm=7.5), **more)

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
    assert float(rows(files["measures.csv"])[2]["Area lost (%)"]) == pytest.approx(50, abs=0.5)
    assert len(rows(files["profiles.csv"])) == 3 * 181
    assert {row["Left nerve"] for row in rows(files["left-right.csv"])} == {"L5 left"}


def test_doubts_losses_gaps_and_edits_reach_the_page_and_the_table(entry, tube):
    nerve = EditedNerve.of(tube(stop_reasons=LOST, confidence=1.0 * (abs(np.arange(181) - 60) > 4)))
    files = report_files([entry("a", nerve, [nt.Doubt(nt.DoubtKind.RIVAL, np.array([0, 0, -50]))])])
    (row,) = rows(files["measures.csv"])
    for text in (words(body(files)), " ".join(row.values())):
        assert "a rival tract parts at 50 mm" in text
        assert "lost at 90 mm, not assessed beyond" in text
        assert "not seen from 27.8 to 32.2 mm" in text
        assert "none found in" not in text
    assert (row["Needs pick"], row["Edited"], row["Last end"]) == ("yes", "yes", "evidence ends")
    assert "Edited" in words(body(files))
    assert b"nan" not in re.sub(rb'"data:[^"]*"', b"", files["report.html"] + files["profiles.csv"]).lower()


@pytest.mark.parametrize("name", ["=1+1", '"><script>x</script>', "@a,b", "-é"])
def test_names_stay_text(entry, ramp, name):
    near = contact(entry("a").measures, ramp.array > 20, ramp)
    files = report_files([entry(name, contacts={name: near})], {name: name})
    assert words(body(files).find(".//h2")) == name
    assert not list(body(files).iter("script"))
    (row,) = rows(files["measures.csv"])
    assert row["Nerve"].removeprefix("'") == name
    assert f"Distance to {name} (mm)" in row
    assert not any(text.startswith(("=", "@", "-")) for text in (*row, *row.values()))


def test_the_page_holds_its_own_pictures(entry):
    sources = [element.get("href") for element in body(report_files([entry("a")])).iter() if element.get("href")]
    assert len(sources) == 3
    assert all(source.startswith("data:image/png;base64,") for source in sources)
    strip = np.array(Image.open(io.BytesIO(base64.b64decode(sources[0].partition(",")[2]))))
    assert strip[:, 0].mean() > 230 > 25 > strip[:, -1].mean(), "the ramp darkens down the nerve"


def test_a_report_is_replaced_only_when_asked_and_then_whole(entry, tmp_path):
    write_report([entry("L5 left"), entry("L5 right")], tmp_path)
    with pytest.raises(nt.InputError, match="already holds"):
        write_report([entry("b")], tmp_path)
    with pytest.raises(nt.InputError, match="no nerve"):
        write_report([], tmp_path, overwrite=True)
    write_report([entry("b")], tmp_path, overwrite=True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["measures.csv", "profiles.csv", "report.html"]
