"""The state and rules of reviewing nerves. The review panel only binds controls to this."""

import numpy as np

from ..errors import InputError, NerveTrackerError
from ..measures import Measures, Sections, pair_sides
from ..report import Entry
from . import review_nodes, views
from .colouring import Colouring, Colours
from .measuring import Measuring
from .nodes import Node
from .review_views import ReviewViews
from .scene_nerve import SceneNerve
from .tasks import Task
from .workflow import Workflow


class Review:
    """Like the workflow, it compares the scene with what it last saw. Call `poll` often, or `wait`."""

    def __init__(self, workflow: Workflow) -> None:
        self.workflow, self.scene = workflow, workflow.scene
        self.measuring = Measuring(self.scene, workflow.tracker)
        self.colours, self.views = Colours(self.scene), ReviewViews(self.scene)
        self._opening: Task | None = None
        self.at_mm = self.turn_deg = 0.0
        self._chosen: SceneNerve | None = None
        self._colouring = Colouring.DIAMETER  # that of the next review
        self._writing: dict[SceneNerve, Task] = {}
        self._shown: tuple[Task, Sections] | None = None
        self._visited: SceneNerve | None = None
        self._moved: tuple = ()

    @property
    def is_open(self) -> bool:
        return self._opening is not None

    @property
    def nerve(self) -> SceneNerve | None:
        """The chosen nerve, or else the newest."""
        nerves = self.measuring.nerves
        return self._chosen if self._chosen in nerves else next(reversed(nerves), None)

    @property
    def entry(self) -> Entry | None:
        return self.measuring.entry(nerve) if (nerve := self.nerve) else None

    @property
    def error(self) -> NerveTrackerError | None:
        if (nerve := self.nerve) is None:
            return None
        return self.measuring.error(nerve) or (self._writing[nerve].error if nerve in self._writing else None)

    @property
    def sides(self) -> tuple[Entry, Entry] | None:
        """Left and right at the chosen nerve's level, in its scan, if both are measured."""
        chosen = self.nerve
        nerves = [nerve for nerve in self.measuring.nerves if chosen and nerve.node("volume") is chosen.node("volume")]
        for pair in pair_sides([nerve.name for nerve in nerves]):
            if chosen in (both := [nerves[index] for index in pair]):
                left, right = map(self.measuring.entry, both)
                return (left, right) if left and right else None
        return None

    @property
    def places(self) -> dict[str, float]:
        """Where the "narrowing", the "ganglion" and the "nearest" approach to the other segment are, if they are."""
        entry = self.entry
        if entry is None:
            return {}
        near = next(iter(entry.contacts.values()), None)
        found = {"narrowing": entry.measures.narrowing, "ganglion": entry.measures.ganglion, "nearest": near}
        return {name: place.at_mm for name, place in found.items() if place}

    @property
    def straightened_volumes(self) -> list[Node]:
        """These are no scans to track in."""
        return [node for nerve in self.workflow.nerves if (node := nerve.extra("straightened"))]

    def choose(self, nerve: SceneNerve | None) -> None:
        self._chosen = nerve

    def open(self) -> None:
        """End any tracing, and switch to the review's layout over the next polls."""
        self.workflow.wait()
        self.workflow.finish()
        self._chosen = self.nerve
        if self._chosen is None:
            raise InputError("There is no nerve to review. Trace one first.")
        self.measuring.retry()
        self._writing = {nerve: task for nerve, task in self._writing.items() if _is_whole(nerve, task)}
        self.colours.colouring = self.colours.colouring or self._colouring
        self._opening = Task(None, self.views.opening())

    def close(self) -> None:
        """Go back to the user's layout and the nerves' own colours. The tables, plots and volumes stay."""
        if self.is_open:
            self._opening = self._shown = self._visited = None
            self._colouring, self.colours.colouring = self.colours.colouring or self._colouring, Colouring.OWN
            self.views.close()

    def go_to(self, at_mm: float) -> None:
        """Move all views to a distance along the nerve, or to the nearer end, at the next poll."""
        if not np.isfinite(at_mm):
            raise InputError("Give the place as a distance along the nerve, in mm.")
        self.at_mm = float(at_mm)

    def poll(self, wait: float = 0.0) -> bool:
        """Take one step, waiting up to `wait` seconds for the worker. Tell whether there may be more to take."""
        if self.scene.IsBatchProcessing():
            return False
        tracing = self.workflow.active is not None or self.workflow.pointer.placing
        if self._opening and (tracing or self.nerve is None or (self._opening.done and not self.views.shown)):
            self.close()
        if self._opening and not self._opening.done:
            self._opening.advance()
            return True
        if self.workflow.active:
            self._chosen = self.workflow.active
        if self.workflow.busy:  # the worker is for tracking first
            return False
        if self.measuring.poll(wait):
            return True
        entries = {nerve: self.measuring.entry(nerve) for nerve in self.measuring.nerves}
        return self.colours.update(entries) or self._write(entries, wait) or self._follow()

    def wait(self) -> None:
        """Return when the measures, nodes and views match the scene."""
        self.workflow.wait()
        while self.poll(0.2):
            pass

    def _write(self, entries: dict[SceneNerve, Entry | None], wait: float) -> bool:
        """Give the reviewed nerve its nodes, and keep those that others have up to date."""
        reviewed = self.nerve if self.is_open else None
        self._writing = {nerve: task for nerve, task in self._writing.items() if entries.get(nerve)}
        for nerve, entry in entries.items():
            if entry and nerve != self.workflow.active and (nerve == reviewed or nerve.extra("profile")):
                key = entry.measures, entry.name, nerve.color
                if nerve not in self._writing or self._writing[nerve].key != key:
                    self._writing[nerve] = Task(key, review_nodes.writing(nerve, entry, self.workflow.tracker.worker))
                if not self._writing[nerve].done:
                    self._writing[nerve].advance(wait)
                    return True
        return False

    def _follow(self) -> bool:
        nerve, entry = self.nerve, self.entry
        if not (self.is_open and nerve and entry):
            if self._shown:
                self._shown = None
                self.views.clear()
            return False
        measures = entry.measures
        if self._shown is None or self._shown[0] is not self._writing[nerve]:
            sections = Sections(measures.nerve, entry.volume)
            if self._visited != nerve:
                self._arrive(nerve, measures, sections)
            self._shown, self._moved = (self._writing[nerve], sections), ()
            self.views.show(nerve)
            return True
        if self.views.add_a_cursor():
            self._moved = ()
            return True
        if self._moved == (self.at_mm, self.turn_deg) and abs(scrolled := self.views.scrolled_mm()) > 0.01:
            self.at_mm += scrolled
            self._moved = ()
        self.at_mm = min(max(self.at_mm, 0.0), measures.length_mm)
        self.views.fit(measures.length_mm)
        review_nodes.match_window(nerve)
        if self._moved != (self.at_mm, self.turn_deg):
            self._moved = self.at_mm, self.turn_deg
            self.views.move(nerve, entry, self._shown[1], *self._moved)
        return False

    def _arrive(self, nerve: SceneNerve, measures: Measures, sections: Sections) -> None:
        """Start where there is most to see, turned to show the nerve at its thinnest there."""
        self._visited, self.at_mm = nerve, next(iter(self.places.values()), measures.length_mm / 2)
        self.turn_deg = sections.thinnest_angle_deg(self.at_mm)
        nerve.set_visible(True)
        views.frame(self.scene, measures.nerve.centerline)


def _is_whole(nerve: SceneNerve, task: Task) -> bool:
    """False if the writing failed, or if the user has deleted one of the nodes since."""
    return not task.error and all(map(nerve.extra, review_nodes.ROLES))
