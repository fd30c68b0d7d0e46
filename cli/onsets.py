"""`chronset` and `chronset tune`."""

import functools
import logging
import re
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from voxgauge.cli import options as o

from voxgauge.errors import UsageError

log = logging.getLogger(__name__)

app = o.group("Find when each response began. These are chronset and chronset tune.")

Methods = StrEnum("Methods", "learned chronset")
ThresholdSets = StrEnum("ThresholdSets", "spanish english")
Units = StrEnum("Units", "s ms")

Method = Annotated[
    Methods | None,
    typer.Option(help="chronset is the published algorithm. Default: learned, or as --model was tuned."),
]
Thresholds = Annotated[ThresholdSets | None, typer.Option(help="Of the published method. Default: spanish.")]
Window = Annotated[
    str | None,
    typer.Option(
        metavar="START:END", help="Where to search, in ms from the stimulus or the file's start: 200:2500."
    ),
]
Channel = Annotated[
    str | None,
    typer.Option(metavar="N", help="left, right, or a number from 1. Default: the channel that holds speech."),
]


def _window(text: str | None) -> tuple[float | None, float | None] | None:
    if text is None:
        return None
    if not (found := re.fullmatch(r"\s*(-?\d+(?:\.\d+)?)?\s*[-:, ]\s*(\d+(?:\.\d+)?)?\s*(?:ms)?", text)):
        raise UsageError(f"'{text}' is not a window.", "Give milliseconds, as in 200:2500, or 200: for no end.")
    start, end = (None if ms is None else float(ms) for ms in found.groups())
    return start, end


def _channel(text: str | None) -> int | None:
    number = {"left": "1", "right": "2"}.get((text or "").lower(), text)
    if number is not None and not (number.isdecimal() and int(number) > 0):
        raise UsageError(f"'{text}' is not a channel.", "Give left, right, or a number counting from 1.")
    return None if number is None else int(number)


@app.command()
def mark(
    source: o.Inputs,
    out: o.Out = None,
    method: Method = None,
    thresholds: Thresholds = None,
    model: o.ModelName = "onsets",
    window: Window = None,
    channel: Channel = None,
    trials: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="Your table of trials, when INPUT is their audio.")
    ] = None,
    file_column: Annotated[
        str | None, o.column_option("recordings, or a path made of columns: 'P{participant}/{trial}.wav'")
    ] = None,
    stimulus_column: Annotated[
        str | None, o.column_option("stimulus times, from the start of the recording")
    ] = None,
    stimulus_unit: Annotated[
        Units | None, typer.Option(help="Default: s, or ms if the column's name says so.")
    ] = None,
    check_words: Annotated[
        bool, typer.Option("--check-words", help="Say whether the expected word was said.")
    ] = False,
    word_column: Annotated[str | None, o.column_option("expected words")] = None,
    text: o.Text = None,
    pattern: o.Pattern = None,
    phone_model: Annotated[str, typer.Option(metavar="MODEL", help="The model that checks words.")] = "english",
    lexicon: o.LexiconFile = None,
    jobs: o.Jobs = 0,
    cmd: o.Cmd = "local",
    shard: o.Shard = "1/1",
    overwrite: o.Overwrite = False,
    run_commands: o.RunCommands = False,
) -> None:
    """Find when speech begins in each trial, in milliseconds from the start of its file.

    \b
      chronset trials/ --out onsets.tsv --out review.html
      chronset psychopy.csv --out joined.csv
      chronset session.wav --trials stimuli.csv --stimulus-column picture_onset
      chronset tune --help
    """
    from voxgauge.onset.marking import columns_of, mark_trials
    from voxgauge.onset.model import load_onset_model
    from voxgauge.onset.trial_columns import Headings
    from voxgauge.onset.trial_tables import load_trials
    from voxgauge.reports.outputs import Outputs, write_results

    words, phones, page = check_words or bool(word_column or text or "{text}" in (pattern or "")), None, None
    loaded = load_trials(
        source,
        table=trials,
        headings=Headings(file_column, stimulus_column, word_column, stimulus_unit),
        window_ms=_window(window),
        words=words,
        text=text,
        pattern=pattern,
        run_commands=run_commands,
    ).shard(*o.shard_settings(shard))
    columns = columns_of(loaded, words=words)
    if words:
        from voxgauge.model import load_model

        phones = load_model(phone_model, lexicon=lexicon)
    if any(target.lower().endswith(".html") for target in out or ()):
        from voxgauge.reports.review import review_page

        page = functools.partial(review_page, columns=columns)
    detector = load_onset_model(model, method=method, thresholds=thresholds)
    outcomes = mark_trials(loaded, detector, channel=_channel(channel), phone_model=phones, jobs=jobs)
    outputs = Outputs(out or (), overwrite, ctm_tier="response", page=page)
    o.finish(write_results(outcomes, columns, loaded.corpus, outputs))


@app.command()
def tune(
    marks: o.OnsetMarks,
    out: o.ModelOut,
    audio: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where the recordings are. Default: beside MARKS.")
    ] = None,
    method: Method = None,
    model: o.ModelName = "onsets",
    window: Window = None,
    channel: Channel = None,
    speaker_column: o.SpeakerColumn = None,
    partitions: Annotated[int, typer.Option(min=1, help="Searches for the published method's thresholds.")] = 200,
    jobs: o.Jobs = 0,
    cmd: o.Cmd = "local",
    overwrite: o.Overwrite = False,
) -> None:
    """Fit either method to your own marks, and print agreement before and after on trials that were not fitted.

    \b
      chronset tune marked.tsv --out our_lab
      chronset trials/ --model our_lab --out onsets.tsv
    """
    from voxgauge.metrics.onsets import FIGURES
    from voxgauge.onset import tuning
    from voxgauge.onset.model import load_onset_model, save_onset_model
    from voxgauge.reports.outputs import Outputs, report_failures, write_table

    o.check_model_folder(out, overwrite, model)
    tuned = tuning.tune(
        marks,
        load_onset_model(model, method=method),
        audio=audio,
        speaker=speaker_column,
        window_ms=_window(window),
        channel=_channel(channel),
        partitions=partitions,
        jobs=jobs,
    )
    save_onset_model(tuned.model, out, overwrite=overwrite)
    log.info("Fitted %d trials, and wrote the model %s", tuned.model.settings["tuned_on_trials"], out)
    write_table(("figure", "held_out_trials", "before", "after"), tuned.rows(FIGURES), Outputs())
    report_failures(tuned.failures, [out], overwrite=overwrite)
    o.finish(tuned.failures)
