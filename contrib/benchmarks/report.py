"""Results as Markdown for people, and as JSON for programs."""

import statistics
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict

from .launchers import PRUN
from .measure import Result, Series

LEGEND = """\
Ratio is a launcher's median over prun's: above 1, prun is ahead. Runs counts the timed runs. Hung
and Wrong also count the untimed run before them, which checks whole lines and placement where a
timed run cannot. A run that hung or was wrong gives no figure."""


def machine(facts: dict[str, str]) -> str:
    return f"## Machine\n\n{_table(('What', 'Value'), facts.items())}\n\n{LEGEND}\n"


def section(title: str, results: list[Result]) -> str:
    header = ("Work", "Launcher", "Figure", "Median", "Range", "Ratio", "Runs", "Hung", "Wrong")
    lines = [line for result in results for line in _result_lines(result)]
    notes = "\n".join(f"- {note}" for result in results for note in _notes(result))
    parts = (f"## {title}", _table(header, lines) if lines else "", notes)
    return "\n\n".join(filter(None, parts)) + "\n"


def goals(results: list[Result]) -> str:
    lines = []
    for result in results:
        for goal in result.row.goals:
            verdict = result.verdict(goal)
            cells = ("not measured", "")
            if verdict:
                cells = (verdict.measured, "yes" if verdict.met else "**no**")
            lines.append((result.row.title, goal.describe(), *cells))
    return f"## Goals\n\n{_table(('Work', 'Goal', 'Measured', 'Met'), lines)}" if lines else ""


def document(facts: dict[str, str], results: list[Result]) -> dict[str, object]:
    """Samples are in seconds and bytes."""
    return {"version": 1, "machine": facts, "rows": [_result_json(result) for result in results]}


def _table(header: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    rows = (header, ["---"] * len(header), *lines)
    return "\n".join("| " + " | ".join(cells) + " |" for cells in rows)


def _result_lines(result: Result) -> Iterator[Sequence[str]]:
    title = result.row.title
    for series in result.series:
        if series.skipped:
            continue
        counts = [str(series.runs), str(len(series.hung)), str(len(series.wrong))]
        launcher = series.launcher
        for figure in list(_figure_cells(result, series)) or [("", "none", "", "")]:
            yield (title, launcher, *figure, *counts)
            title, launcher, counts = "", "", [""] * len(counts)


def _figure_cells(result: Result, series: Series) -> Iterator[Sequence[str]]:
    for metric, samples in series.samples.items():
        medians = result.medians(metric)
        median = medians[series.launcher]
        comparable = series.launcher != PRUN and medians.get(PRUN)
        low, high = _number(min(samples) * metric.scale), _number(max(samples) * metric.scale)
        yield (metric.name, f"{_number(median * metric.scale)} {metric.unit}", f"{low} to {high}",
               f"{median / medians[PRUN]:.2f}" if comparable else "")


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def _notes(result: Result) -> Iterator[str]:
    if result.row.hinted and any(s.runs for s in result.series if s.launcher != PRUN):
        hints = " ".join(f"{name}={value}" for name, value in result.hints.items())
        yield f"{result.row.name}: the hints were `{hints or 'none'}`"
    for series in result.series:
        subject = f"{result.row.name}: {series.launcher}"
        if series.skipped:
            yield f"{subject} was skipped: {series.skipped}"
        if series.hung:
            yield f"{subject} hung: {series.hung[0]}"
        if series.wrong:
            yield f"{subject} was wrong: {series.wrong[0]}"


def _result_json(result: Result) -> dict[str, object]:
    verdicts = [(goal, result.verdict(goal)) for goal in result.row.goals]
    return {
        "name": result.row.name,
        "title": result.row.title,
        "hints": result.hints,
        "launchers": {series.launcher: _series_json(series) for series in result.series},
        "goals": [{"goal": goal.describe(), "verdict": asdict(verdict) if verdict else None}
                  for goal, verdict in verdicts],
    }


def _series_json(series: Series) -> dict[str, object]:
    figures = {metric.name: {"median": statistics.median(samples), "samples": samples}
               for metric, samples in series.samples.items()}
    return {"runs": series.runs, "figures": figures, "hung": series.hung, "wrong": series.wrong,
            "skipped": series.skipped}
