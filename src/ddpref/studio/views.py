"""All that the page shows of the state. It follows from the files alone."""

from ddpref.language import fold
from ddpref.studio.examples import Example, digest
from ddpref.studio.literals import Json
from ddpref.studio.panels import panels
from ddpref.studio.steering import Plan, unwanted
from ddpref.studio.workspace import Workspace
from ddpref.words import counted

_PREVIEW = 4  # items of an example that the list of examples names


class Views:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._catalogue = workspace, workspace.catalogue
        self._steered: tuple[Plan, Json] | None = None
        self._previews: dict[str, Json] = {}

    def page(self) -> Json:
        state, rows = self._workspace.state, self._catalogue.rows
        settings, plan = state.settings, self._workspace.plan()
        if self._steered is None or self._steered[0] != plan:
            found = self._workspace.outcome(plan)
            self._steered = plan, panels(plan.preference, found, settings.pairs, self._catalogue)
        steered, lesson = self._steered[1], state.examples.lesson()
        ticks = settings.ticks if settings.batch is None else settings.batch_ticks
        edited = {fold(name) for name in (*settings.features, *(p.column for p in settings.pairs))}
        return steered | {
            **state.next_steps(),
            "k": settings.k,
            "count": settings.sets,
            "pins": rows(settings.pins),
            "bans": rows(settings.bans),
            "edited": [
                name for name in self._workspace.unedited().features if fold(name) in edited
            ],
            "taught": len(lesson.taught) if settings.taught else None,
            "repeats": settings.repeats,
            "ticks": self._catalogue.items(rows(ticks)),
            "batch": None if settings.batch is None else rows(settings.batch),
            "examples": [self._preview(one) for one in state.examples.all()],
            "ratings": digest(settings.comparisons, state.ratings.read().write_csv()),
            "file": str(state.examples.path),
            "lessons": lesson.notes,
            "notes": [*self._notes(plan), *steered["notes"]],
        }

    def _notes(self, plan: Plan) -> list[str]:
        settings, notes = self._workspace.state.settings, []
        marked = [*settings.pins, *settings.bans]
        if gone := len(marked) - len(self._catalogue.rows(marked)):
            notes.append(f"The pool no longer holds {counted(gone, 'pinned or banned item')}.")
        taught = set(unwanted(settings, self._workspace.examples.lesson())) - {
            *plan.pins,
            *plan.bans,
        }
        if taught and not plan.taught:
            notes.append("Taught items may be picked: too few others are left.")
        return notes

    def _preview(self, example: Example) -> Json:
        if example.key not in self._previews:
            items = self._catalogue.items(example.chosen[:_PREVIEW])
            missing = self._catalogue.strangers(example.missing, self._catalogue.telling)
            self._previews[example.key] = example._asdict() | {"items": items, "missing": missing}
        return self._previews[example.key]
