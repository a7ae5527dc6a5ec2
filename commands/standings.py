"""`kunugi standings`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from .common import AsJson, printable, reporting_bad_input


def register(app: typer.Typer) -> None:
    app.command()(standings)


def standings(
    results: Annotated[
        list[Path],
        typer.Argument(
            metavar="RESULTS...", help="Batches' results, saved games, or folders or zips of them."
        ),
    ],
    out: Annotated[
        Path | None, typer.Option("--out", metavar="DIR", help="Write standings.csv and standings.html.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Rank the players over any number of evenings.

    Each player earns their team's total.
    """
    import json

    from ..games.collecting import collect_games
    from ..games.league import entries_of
    from ..games.results import write_table
    from ..reports.standings import standings_csv, standings_html, standings_json

    with reporting_bad_input():
        games, left_out = collect_games(results)
        entries, without_total = entries_of(games)
        league = standings_json(entries, [*without_total, *left_out])
        typer.echo(json.dumps(league, indent=1) if as_json else printable("\n".join(_lines(league))))
        for note in _notes(league):
            typer.echo(printable(note), err=True)
        if out:
            out.mkdir(parents=True, exist_ok=True)
            write_table(out / "standings.csv", standings_csv(league))
            write_table(page := out / "standings.html", standings_html(league).encode(errors="replace"))
            typer.echo(printable(f"See {page.with_suffix('.csv')} and {page}."), err=True)


def _lines(league: dict[str, Any]) -> list[str]:
    lines = ["Place  Games  Mean  Best  Player"]
    for one in league["players"]:
        unsettled = f" ({one['unsettled']} unsettled)" * bool(one["unsettled"])
        lines.append("{place:5}  {games:5}  {mean:4.1f}  {best:4}  {name}".format_map(one) + unsettled)
    lines += ["", "Best trees"]
    for game in league["best_trees"]:
        unsettled = " (unsettled: {} to {})".format(*game["range"]) * (not game["settled"])
        about = ", ".join([game["evening"], *game["players"]])
        lines.append(
            f"{game['place']:5}  {game['total']}{unsettled}, {game['rank']}: {game['name']} ({about})"
        )
    return lines


def _notes(league: dict[str, Any]) -> list[str]:
    notes = [f"Not counted: {sentence}" for sentence in league["not_counted"]]
    notes += [
        f"{' and '.join(names)} are counted apart. If they are one player, use one spelling."
        for names in league["similar_names"]
    ]
    if nameless := league["without_players"]:
        notes.append(
            f"No player is named in {nameless} of {league['games']} games. See 'kunugi batch --help'."
        )
    return notes
