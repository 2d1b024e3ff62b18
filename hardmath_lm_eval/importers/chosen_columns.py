"""Which layout another tool's rows have, and which column holds what. The first rows settle it."""

from fnmatch import fnmatchcase

from ..util.errors import InputError
from ..util.tables.columns import USUAL_NAMES, column_key, flattened
from ..util.tables.finding import (
    MISSING,
    NO_COLUMN,
    candidates,
    cell_at,
    cell_in,
    find_column,
    is_filled,
    is_working,
    repeats,
)
from .choices import ROLES, Choices
from .layouts import HARDMATH_PROBLEMS, LAST_RESORTS, LAYOUTS, Layout, NoResponses, Row
from .rivals import Rivals, series
from .samples import for_each, is_reply, replies_in, their_score

ESSENTIAL = ROLES[:4]
_MOST_STEPS = 3  # of partial credit; a reward model has more
ELSEWHERE = "or take the golds from a task or a second file with --golds"


def header_names(choices: Choices) -> list[str]:
    usual = [name for role in ESSENTIAL for name in USUAL_NAMES[role]]
    given = [name for role in ROLES if (name := getattr(choices, role))]
    own = ["doc", "resps", "custom_id", "gts", "code", "messages", "conversations"]
    return [*usual, *own, *given, *(name.partition(".")[0] for name in given)]


class ChosenColumns:
    def __init__(self, rows: list[Row], choices: Choices) -> None:
        self.choices = choices
        self._adopt(next(layout for layout in LAYOUTS if layout.fits(rows)), rows)
        self.names: dict[str, str | None] = {}  # by role
        self.responses: list[str] = []  # the column of each sample
        self.passed_over: dict[tuple[str, str], str] = {}  # why, by name and role
        self.twins: list[str] = []  # golds that have agreed with the chosen one so far
        self._choose_columns()

    def _adopt(self, layout: Layout, rows: list[Row]) -> None:
        self.layout = layout
        self.rows = list(map(layout.prepared, rows)) if layout.prepared else rows
        self.flat = [
            flattened(row)
            | {name: cell for name, cell in row.items() if isinstance(cell, dict) and is_reply(cell)}
            for row in self.rows
        ]
        self.all = list(dict.fromkeys(name for row in self.flat for name in row))
        self.listing = f"Its columns are: {', '.join(map(str, self.all))[:300]}"

    def present(self, names: str) -> list[str]:
        found = []
        for name in filter(None, names.split("|")):
            if "*" in name:
                found += [one for row in self.flat for one in row if fnmatchcase(one, name)]
            elif any(cell_at(row, name) is not MISSING for row in self.rows):
                found.append(name)
        return list(dict.fromkeys(found))

    def _no_verdict(self, name: str) -> str | None:
        """Why the column cannot be compared with ours."""
        cells = [
            (
                cell_in(row, name),
                sum(len(replies_in(cell_in(row, one), self.choices.as_chat)) for one in self.responses),
            )
            for row in self.rows
        ]
        scores = {their_score(one) for cell, count in cells for one in for_each(cell, count)}
        if not (known := sorted(score for score in scores if score is not None)):
            return "it has no verdict for each response"
        # A mark out of ten, or a reward model's 0.93, says nothing of right and wrong.
        if known[-1] > 1:
            is_verdict = len(known) == 2 and known[0] <= 0
        else:
            is_named = bool(self.layout.score)
            is_low = is_named and known[-1] <= 0.5  # as a reward for the format alone
            has_steps = known[-1] == 1 and (is_named or len(known) - known.count(0) <= _MOST_STEPS)
            is_verdict = has_steps or set(known) <= {-1, 0} or is_low or bool(self.choices.score)
        return None if is_verdict else f"it has marks from {known[0]:g} to {known[-1]:g}, and no verdicts"

    def _verdicts(self, found: list[str]) -> list[str]:
        """A list of samples may hold a verdict in each."""
        if not found and self.layout.is_open:
            found = self.present("|".join(f"{self.names['response']}.{n}" for n in USUAL_NAMES["score"]))
        reasons = {name: self._no_verdict(name) for name in found}
        self.passed_over |= {(name, "score"): why for name, why in reasons.items() if why}
        return [name for name in found if not reasons[name]]

    def _candidates(self, role: str, taken: list[str | None]) -> list[str]:
        given, flag = getattr(self.choices, role), f"--{role}-column"
        if given == NO_COLUMN and role != "response":
            return []
        if given:
            found = self.present(given)[:1] or candidates(role, self.flat, given, flag)
            return self._verdicts(found) if role == "score" else found
        found = [name for name in self.present(getattr(self.layout, role, "")) if name not in taken]
        if not found and not (role == "score" and self.layout.score):
            found = candidates(role, self.flat, None, flag, taken)
            if role not in ESSENTIAL[:3]:  # what is nested may belong to something else
                found = [
                    one
                    for one in found
                    if "." not in one or (role == "id" and one.rpartition(".")[0] == self.layout.tags)
                ]
        if role == "response":
            return (
                found[:1]
                if self.layout.response
                else found + [one for one in series(self._free(taken)) if one not in found]
            )
        if role in ("gold", "problem"):  # Alpaca's `input` is mostly empty
            found = found or self.present(self.layout.spare_gold * (role == "gold"))
            found.sort(key=lambda name: not is_filled(name, self.rows))
        return self._verdicts(found) if role == "score" else found

    def _free(self, taken: list[str | None]) -> list[str]:
        return [name for name in self.all if name not in taken]

    def _rivals(self, taken: list[str | None]) -> Rivals:
        golds = [] if self.choices.golds else self._candidates("gold", taken)
        asked = [name for role in ("problem", "reasoning") for name in self._candidates(role, taken)]
        return Rivals(self.rows, self._free([*taken, *asked]), golds)

    def _response(self, found: list[str], taken: list[str | None]) -> str:
        if not found:
            raise NoResponses(
                f"it has no column of responses. Name it with --response-column. {self.listing}"
            )
        self.responses = found[:1]
        if self.layout.is_open and not self.choices.response:
            numbered = series(self._free(taken))
            later = [name for names in numbered.values() for name in names[1:]]
            named = [name for name in found if name not in later]
            chosen, unused = self._rivals([*taken, *later]).response(named)
            self.passed_over |= {(name, "response"): why for name, why in unused.items()}
            self.responses = numbered.get(chosen, [chosen])
        return self.responses[0]

    def _one_gold(self, found: list[str], taken: list[str | None]) -> str:
        try:
            return find_column("gold", self.flat, self.choices.gold, "--gold-column", taken) or found[0]
        except InputError:
            is_open = self.layout.is_open and not self.choices.gold
            if is_open and (extracts := self._rivals(taken).extracts(self.responses[0])):
                return find_column("gold", self.flat, None, "--gold-column", [*taken, *extracts]) or found[0]
            witness = self.layout.witness
            shown = [
                name for name in found if witness and name != witness and repeats(name, witness, self.rows)
            ]
            if not (shown := [name for name in shown if repeats(witness, name, self.rows)]):
                raise
            return shown[0]

    def _gold(self, found: list[str], taken: list[str | None]) -> str | None:
        if not found:
            return None
        gold = self._one_gold(found, taken) if found[1:] else found[0]
        if self.choices.gold:
            return gold
        if self.layout.is_open:
            self._rivals(taken).require_true_gold(gold, self.responses[0])
        usual = set(map(column_key, USUAL_NAMES["gold"]))
        for name in self._free([gold, *taken]):
            if column_key(name.rpartition(".")[2]) in usual and not is_working(name, gold, self.rows):
                if not repeats(name, gold, self.rows):
                    self.passed_over[name, "gold"] = "it differs"
                elif name in found:
                    self.twins.append(name)
        return gold

    def _choose(self, role: str, found: list[str], taken: list[str | None]) -> str | None:
        if role == "response":
            return self._response(found, taken)
        if role == "gold":
            return self._gold(found, taken)
        if (golds := self.choices.golds) and not getattr(self.choices, role):
            if role == "problem":
                return golds.problem_column(self.rows, found, self._free(taken))
            if role == "id":
                return golds.id_column(self.rows, found, self._free(taken), self.names["problem"])
        return next(iter(found), None)

    def _choose_columns(self) -> None:
        choices = self.choices
        named = [getattr(choices, role) for role in ROLES]
        taken: list[str | None] = [
            name for name in self.flat[0] if column_key(name) in map(column_key, filter(None, named))
        ]
        if not self._candidates("response", taken):
            if layout := next((one for one in LAST_RESORTS if one.fits(self.rows)), None):
                self._adopt(layout, self.rows)
        for role in ROLES:
            is_idle = role == "gold" and (choices.golds or self.layout is HARDMATH_PROBLEMS)
            found = [] if is_idle else self._candidates(role, taken)
            self.names[role] = chosen = self._choose(role, found, taken)
            taken += [chosen, *self.responses]
            for name in found:
                if name not in taken and not repeats(name, chosen or "", self.rows):
                    self.passed_over.setdefault((name, role), "")
        if choices.golds and not (self.names["id"] or self.names["problem"]):
            raise InputError(f"--golds needs --id-column or --problem-column to join by. {self.listing}")
        if not (self.names["gold"] or self.names["problem"] or choices.golds):
            raise InputError(
                f"it has no column of golds. Name it with --gold-column, {ELSEWHERE}. {self.listing}"
            )

    def description(self) -> str:
        shown = {role: repr(name) for role, name in self.names.items() if name}
        if self.responses[1:]:
            shown["response"] = f"{' and '.join(map(repr, self.responses))} as samples"
        columns = ", ".join(f"{role} = {name}" for role, name in shown.items())
        golds = f" Golds: {self.choices.golds.description}." if self.choices.golds else ""
        unused = ", ".join(
            f"{name!r} as the {role}" + f" ({why})" * bool(why)
            for (name, role), why in self.passed_over.items()
        )
        return f"Columns: {columns}.{golds}" + f" Not taken: {unused}." * bool(unused)
