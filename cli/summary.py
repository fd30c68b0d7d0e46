"""`voxgauge summary`."""

import logging
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from voxgauge.cli import options as o

Units = StrEnum("Units", "session phone class utterance word")


def summary(
    tables: Annotated[list[Path], typer.Argument(metavar="SCORES...", help="Tables from pv-score.")],
    out: o.TableOut = None,
    by: Annotated[
        Units, typer.Option(help="What each row is about. With class, a sound over all speakers.")
    ] = Units.session,
    speaker: o.Speaker = None,
    ipa: Annotated[bool, typer.Option("--ipa", help="Write phones in IPA.")] = False,
    plot: o.Plot = None,
    overwrite: o.Overwrite = False,
) -> None:
    """Sum up phone scores: consonants correct over sessions, each sound's usual error, speaking rate."""
    from voxgauge.corpus.ipa import to_ipa
    from voxgauge.pronunciation.score_tables import read_scores
    from voxgauge.pronunciation.summaries import SUMMARIES, by_session, grade_names

    scored, (columns, summarise) = read_scores(tables, speaker=speaker), SUMMARIES[by]
    rows = list(summarise(scored, to_ipa if ipa else str))
    o.write_figures((*columns, *grade_names(scored, by)), rows, out, overwrite, tables)
    if plot is not None:
        from voxgauge.reports.figures import save_figure
        from voxgauge.reports.progress_plot import progress_figure, sounds_figure

        if by in ("phone", "class"):
            figure = sounds_figure([dict(zip(columns, row)) for row in rows])
        elif by == "session":
            figure = progress_figure(rows)
        else:
            logging.getLogger(__name__).info("There is no plot by %s, so %s shows the sessions.", by, plot)
            figure = progress_figure(list(by_session(scored, str)))
        save_figure(figure, plot, overwrite)
