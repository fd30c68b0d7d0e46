"""`voxgauge prosody`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from voxgauge.cli import options as o

if TYPE_CHECKING:
    from voxgauge.prosody.analysis import Task

app = o.group("Pitch, word boundaries, phrases, clauses and sentence modality.")

Classifiers = StrEnum("Classifiers", "learned hmms")
Evidence = StrEnum("Evidence", "f0 energy both")
Stress = StrEnum("Stress", "first penultimate last")

Grammar = Annotated[
    str | None,
    typer.Option(metavar="RULE", help="As in '[sil] <rise | fall [sil]>'. Default: the model's bigram."),
]


def _run(
    task: "Task",
    source: list[Path],
    out: list[str] | None,
    tier: str | None,
    pattern: str | None,
    share: bool,
    jobs: int,
    shard: str,
    overwrite: bool,
    run_commands: bool,
    words: bool = False,
) -> None:
    from voxgauge.corpus.loader import load_corpus
    from voxgauge.prosody.analysis import analyse_corpus
    from voxgauge.reports.outputs import Outputs, write_results

    corpus = load_corpus(
        source, tier=tier, pattern=pattern, run_commands=run_commands, transcripts=words or bool(tier)
    )
    corpus, outputs = o.sharded(corpus, shard), Outputs(out or (), overwrite, share, task.main_tier)
    o.finish(write_results(analyse_corpus(corpus, task, jobs=jobs), task.columns, corpus, outputs))


@app.command()
def pitch(
    source: o.Inputs,
    out: o.Out = None,
    contours: Annotated[
        bool, typer.Option("--contours", help="Add smoothed pitch and energy, with deltas.")
    ] = False,
    tier: o.Segments = None,
    pattern: o.Pattern = None,
    share: o.Share = False,
    jobs: o.Jobs = 0,
    cmd: o.Cmd = "local",
    shard: o.Shard = "1/1",
    overwrite: o.Overwrite = False,
    run_commands: o.RunCommands = False,
) -> None:
    """Track F0 and energy every 10 ms, from 55 to 1,700 Hz. There is no range to set."""
    from voxgauge.prosody.analysis import pitch_task

    _run(pitch_task(contours=contours), source, out, tier, pattern, share, jobs, shard, overwrite, run_commands)


@app.command()
def boundaries(
    source: o.Inputs,
    out: o.Out = None,
    model: o.ModelName = "english",
    method: Annotated[
        o.BoundaryMethod, typer.Option(help="The learned detector, phrase HMMs, or stress peaks.")
    ] = o.BoundaryMethod.learned,
    threshold: Annotated[float, typer.Option(min=0, max=1, help="The least strength of a boundary.")] = 0.5,
    peaks_in: Annotated[Evidence, typer.Option(help="What shows a stress.")] = Evidence.both,
    stress: Annotated[
        Stress, typer.Option(help="The syllable that the language stresses, for peaks.")
    ] = Stress.first,
    grammar: Grammar = None,
    tier: o.Segments = None,
    pattern: o.Pattern = None,
    share: o.Share = False,
    jobs: o.Jobs = 0,
    cmd: o.Cmd = "local",
    shard: o.Shard = "1/1",
    overwrite: o.Overwrite = False,
    run_commands: o.RunCommands = False,
) -> None:
    """Find where words begin, from pitch and energy alone."""
    from voxgauge.prosody.analysis import boundaries_task
    from voxgauge.prosody.model import load_prosody_model

    loaded = load_prosody_model(model)
    task = boundaries_task(loaded, method, evidence=peaks_in, stress=stress, grammar=grammar, threshold=threshold)
    _run(task, source, out, tier, pattern, share, jobs, shard, overwrite, run_commands)


@app.command("clauses", help="Cut speech into clauses and name each, with a model from 'train modality'.")
@app.command("phrases", help="Cut speech into phonological phrases, and name the shape of each.")
def segments(
    context: typer.Context,
    source: o.Inputs,
    out: o.Out = None,
    model: o.ModelName = "english",
    grammar: Grammar = None,
    tier: o.Segments = None,
    pattern: o.Pattern = None,
    share: o.Share = False,
    jobs: o.Jobs = 0,
    cmd: o.Cmd = "local",
    shard: o.Shard = "1/1",
    overwrite: o.Overwrite = False,
    run_commands: o.RunCommands = False,
) -> None:
    from voxgauge.prosody.analysis import segments_task
    from voxgauge.prosody.model import load_prosody_model, needed

    loaded, kind = load_prosody_model(model), str(context.info_name)
    hmms = needed(loaded.phrases, "boundaries") if kind == "phrases" else needed(loaded.clauses, "modality")
    _run(
        segments_task(hmms, kind, grammar=grammar),
        source,
        out,
        tier,
        pattern,
        share,
        jobs,
        shard,
        overwrite,
        run_commands,
    )


@app.command()
def modality(
    source: o.Inputs,
    model: Annotated[Path, o.model_option("A model from 'voxgauge train modality'.")],
    out: o.Out = None,
    method: Annotated[Classifiers, typer.Option(help="hmms is the thesis's method.")] = Classifiers.learned,
    words: Annotated[
        bool, typer.Option("--words", help="Also use the transcript's words, but not its punctuation.")
    ] = False,
    tier: o.Segments = None,
    pattern: o.Pattern = None,
    share: o.Share = False,
    jobs: o.Jobs = 0,
    cmd: o.Cmd = "local",
    shard: o.Shard = "1/1",
    overwrite: o.Overwrite = False,
    run_commands: o.RunCommands = False,
) -> None:
    """Say what kind of sentence each utterance is, such as a statement or a question."""
    from voxgauge.prosody.analysis import modality_task
    from voxgauge.prosody.model import load_prosody_model

    task = modality_task(load_prosody_model(model), hmms=method == "hmms", words=words)
    _run(task, source, out, tier, pattern, share, jobs, shard, overwrite, run_commands, words)
