"""`voxgauge coughs`."""

from pathlib import Path
from typing import Annotated

import typer
from voxgauge.cli import options as o

app = o.group("Find coughs and their phases. The output is model-labelled.")

MarksPath = Annotated[
    Path,
    typer.Argument(
        metavar="MARKS", help="A table with file, start and end for each cough, or a folder of TextGrids."
    ),
]


@app.command()
def detect(
    source: o.Inputs,
    out: o.Out = None,
    phases: Annotated[
        bool, typer.Option("--phases", help="Also mark inhalation, compression and other sounds.")
    ] = False,
    model: o.ModelName = "coughs",
    tier: o.Segments = None,
    pattern: o.Pattern = None,
    share: o.Share = False,
    jobs: o.Jobs = 0,
    cmd: o.Cmd = "local",
    shard: o.Shard = "1/1",
    overwrite: o.Overwrite = False,
    run_commands: o.RunCommands = False,
) -> None:
    """Say where each cough starts and ends."""
    from voxgauge.cough.detector import load_cough_model
    from voxgauge.cough.finding import COLUMNS, detect_coughs
    from voxgauge.reports.outputs import Outputs, write_results

    corpus = o.sharded(o.load_recordings(source, tier, pattern, run_commands), shard)
    outcomes = detect_coughs(corpus, load_cough_model(model), phases=phases, jobs=jobs)
    o.finish(write_results(outcomes, COLUMNS, corpus, Outputs(out or (), overwrite, share, "coughs")))


@app.command()
def train(
    source: o.Inputs,
    marks: MarksPath,
    out: o.ModelOut,
    steps: Annotated[int, typer.Option(min=1, help="Each learns from 41 seconds of sound.")] = 2000,
    tier: o.Segments = None,
    pattern: o.Pattern = None,
    jobs: o.Jobs = 0,
    cmd: o.Cmd = "local",
    overwrite: o.Overwrite = False,
    run_commands: o.RunCommands = False,
) -> None:
    """Train a detector. A recording with no mark counts as holding no cough."""
    from voxgauge.cough.detector import save_cough_model
    from voxgauge.cough.marks import Marks
    from voxgauge.cough.training import train_coughs

    o.check_model_folder(out, overwrite)
    corpus = o.load_recordings(source, tier, pattern, run_commands)
    detector, failures = train_coughs(
        corpus, Marks(marks), steps=steps, checkpoint=o.checkpoint_of(out), jobs=jobs
    )
    save_cough_model(detector, out, overwrite=overwrite)
    o.checkpoint_of(out).unlink(missing_ok=True)
    o.finish_writing(out, failures, overwrite)


@app.command()
def evaluate(
    source: o.Inputs,
    marks: MarksPath,
    out: o.TableOut = None,
    model: o.ModelName = "coughs",
    tier: o.Segments = None,
    pattern: o.Pattern = None,
    jobs: o.Jobs = 0,
    cmd: o.Cmd = "local",
    overwrite: o.Overwrite = False,
    run_commands: o.RunCommands = False,
) -> None:
    """The detector's frame AUC and event F1 against marks."""
    from voxgauge.corpus.records import apart
    from voxgauge.cough.detector import load_cough_model
    from voxgauge.cough.finding import detect_coughs
    from voxgauge.cough.marks import Marks
    from voxgauge.metrics.coughs import COLUMNS, cough_rows

    corpus, marked = o.load_recordings(source, tier, pattern, run_commands), Marks(marks)
    marked.check(corpus)
    results, failures = apart(detect_coughs(corpus, load_cough_model(model), jobs=jobs))
    rows = cough_rows(results, marked) if results else []
    o.write_figures(COLUMNS, rows, out, overwrite, [marks, *corpus.files], failures)
    o.finish(failures)
