"""`voxgauge summary`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from voxgauge.cli import options as o

Units = StrEnum("Units", "session phone utterance word")


def summary(
    tables: Annotated[list[Path], typer.Argument(metavar="SCORES...", help="Tables from pv-score.")],
    out: o.TableOut = None,
    by: Annotated[Units, typer.Option(help="What each row is about.")] = Units.session,
    speaker: Annotated[
        str | None, typer.Option(metavar="NAME", help="Who spoke, where the table does not say.")
    ] = None,
    ipa: Annotated[bool, typer.Option("--ipa", help="Write phones in IPA.")] = False,
    plot: o.Plot = None,
    overwrite: o.Overwrite = False,
) -> None:
    """Sum up phone scores: consonants correct over sessions, each sound's usual error, speaking rate."""
    from voxgauge.corpus.ipa import to_ipa
    from voxgauge.pronunciation.score_tables import read_scores
    from voxgauge.pronunciation.summaries import SUMMARIES, by_session, grade_names

    scored, (columns, summarise) = read_scores(tables, speaker=speaker), SUMMARIES[by]
    rows = summarise(scored, to_ipa if ipa else str)
    o.write_figures((*columns, *grade_names(scored, by)), rows, out, overwrite, tables)
    if plot is not None:
        from voxgauge.reports.progress_plot import plot_progress

        plot_progress(list(by_session(scored, str)), plot, overwrite=overwrite)
