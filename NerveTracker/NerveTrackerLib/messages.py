"""What the panel says. Text from users and from errors is escaped, since labels show HTML."""

from html import escape

from slicer.i18n import tr as _

from nerve_tracker import DoubtKind, StopReason, TrackResult, curves
from nerve_tracker.nerve import WEAK_CONFIDENCE
from nerve_tracker.scene import SceneNerve, Step, Workflow
from nerve_tracker.volume import Floats

from .engine import Engine, EngineState


def prompt(workflow: Workflow, engine: Engine) -> str:
    """The one line that says what to do next."""
    step, placing = workflow.step, workflow.pointer.placing
    if step is Step.START and not engine.installed:
        return _("Press Install numba, below.") if engine.state is EngineState.MISSING else _("Wait for the download.")
    if workflow.model_node and placing and step in (Step.FIRST_CLICK, Step.SECOND_CLICK):
        first = step is Step.FIRST_CLICK
        return _("Click on one end of the model's structure.") if first else _("Click on its other end.")
    if workflow.model_node and step is Step.WAIT:
        return _("Segmenting…")
    if step is Step.PICK and workflow.rivals.branches and placing:
        return _("Which way does it go? Click on the correct tract, in a slice or in 3D.")
    if step is Step.PICK and placing:
        return _("Click on the nerve beyond the marked place, or keep it as it is.")
    if step is Step.KEEP and placing:
        return _("Click on a point that the nerve must pass through.")
    if step is Step.SECOND_CLICK and not placing:
        return _("Press Add point, then click on the nerve again.")
    return {
        Step.CHOOSE_SCAN: _("Open a study, choose a scan that is loaded, or try the sample."),
        Step.OPENING: _("Reading the study and aligning its series…"),
        Step.START: _("Press New nerve, then click twice on a nerve."),
        Step.FIRST_CLICK: _("Click on a nerve in a slice view."),
        Step.SECOND_CLICK: _("Click on the same nerve again, about 1 cm along."),
        Step.WAIT: _("Tracking…"),
        Step.MEND: _("No nerve yet. Drag the points onto it, or undo."),
        Step.PICK: _("In doubt. Add a point beyond the marked place, trim, or keep it."),
        Step.KEEP: _("Check the nerve, then name and keep it. Drag a point to correct it."),
    }[step]


def places(result: TrackResult) -> list[tuple[Floats, str]]:
    """The ends and the doubts, in order along the nerve, each with a sentence."""
    nerve = result.nerve
    stops = {
        StopReason.SCAN_EDGE: _("reaches the edge of the scan"),
        StopReason.REGION_EDGE: _("reaches the edge of the region"),
        StopReason.LOST: _("the scan shows no nerve beyond"),
        StopReason.JOINS: _("joins a larger structure"),
        StopReason.MAX_LENGTH: _("reaches the length limit"),
        StopReason.CHOSEN: _("ends where you chose"),
    }
    kinds = {
        DoubtKind.RIVAL: _("a rival tract parts here"),
        DoubtKind.WEAK: _("hard to tell from its surroundings"),
        DoubtKind.GAP: _("not seen for a stretch"),
        DoubtKind.LOST: _("lost: the scan shows no nerve beyond"),
    }
    doubts = [(curves.nearest(nerve.centerline, d.position)[1][0], d) for d in result.doubts]
    found = [(at, d.position, f"<b>{kinds[d.kind]}</b>") for at, d in doubts]
    for end, reason in zip((0, -1), nerve.stop_reasons, strict=True):
        if not any(d.kind is DoubtKind.LOST and abs(at - nerve.arc_mm[end]) < 1 for at, d in doubts):
            found.append((nerve.arc_mm[end], nerve.centerline[end], stops[reason]))
    found.sort(key=lambda place: place[0])
    return [
        (point, f'<td align="right"><a href="{n}">{length(at)}</a>&nbsp;&nbsp;</td><td>{sentence}</td>')
        for n, (at, point, sentence) in enumerate(found)
    ]


def details(result: TrackResult) -> str:
    """A table of `places`, whose links are their indices, and the key to the tube's marks."""
    nerve = result.nerve
    marks = [
        _("Dark bands: weak evidence.") if (nerve.seen & (nerve.confidence < WEAK_CONFIDENCE)).any() else "",
        "" if nerve.seen.all() else _("Solid dark: not seen, only bridged."),
    ]
    rows = "".join(f"<tr>{row}</tr>" for _point, row in places(result))
    key = f'<tr><td colspan="2"><i>{" ".join(marks).strip()}</i></td></tr>' if any(marks) else ""
    return f"<table>{rows}{key}</table>"


def length(mm: float) -> str:
    return _("{length:.0f} mm").format(length=mm)


def note(nerve: SceneNerve, active: bool) -> str:
    """The last column of the list."""
    notes = [_("editing") if nerve.kept else _("not kept yet")] if active else []
    notes += [_("edited")] if nerve.followed else []
    return ", ".join([*notes, _("in doubt")] if nerve.needs_pick else notes)


def engine_status(engine: Engine) -> str:
    """What stands between the user and tracking."""
    text = {
        EngineState.MISSING: _(
            "NerveTracker needs the Python packages numba and OpenCV: a download of up to 170 MB, once. "
            "They go into a folder of their own, and change nothing in Slicer."
        ),
        EngineState.INSTALLING: _("Downloading numba…"),
        EngineState.STOPPED: _("The tracker is not running."),
        EngineState.STARTING: _("Preparing the tracker: about 20 s the first time. You can already click."),
        EngineState.READY: "",
    }[engine.state]
    return f"<b>{escape(str(engine.error))}</b><br>{text}" if engine.error else f"<span>{text}</span>"
