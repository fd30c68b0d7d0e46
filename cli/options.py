"""Arguments and options that several commands share, so that each has one name and one meaning."""

import logging
import os
import re
from collections.abc import Iterable, Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from voxgauge.errors import UsageError

if TYPE_CHECKING:
    from voxgauge.corpus.records import Corpus, Failure
    from voxgauge.features.archive import FeatureArchive
    from voxgauge.features.mfcc import Mfcc
    from voxgauge.model import Model
    from voxgauge.reports.table_writers import Rows
    from voxgauge.training.mixtures import Trained


def out_option(metavar: str, help: str, **settings: Any) -> Any:
    return typer.Option("--out", "-o", metavar=metavar, help=help, **settings)


def model_option(help: str) -> Any:
    return typer.Option("--model", metavar="MODEL", help=help)


def column_option(what: str) -> Any:
    return typer.Option(metavar="NAME", help=f"The table's column of {what}.")


def _tables(targets: list[str] | None) -> list[str] | None:
    """A wrong suffix is refused before the work, and not after it."""
    from voxgauge.reports.outputs import check_tables

    check_tables(targets or ())
    return targets


_INPUT_HELP = "Audio files, a folder of them, a Kaldi data directory, or a table (CSV, TSV, xlsx)."

Input = Annotated[Path, typer.Argument(metavar="INPUT", help=_INPUT_HELP)]
Inputs = Annotated[list[Path], typer.Argument(metavar="INPUT...", help=_INPUT_HELP)]
Out = Annotated[
    list[str] | None,
    out_option(
        "OUT", "A .tsv, .csv, .xlsx, .json, .ctm or .html file, or a folder for TextGrids. May be repeated."
    ),
]
TableOut = Annotated[
    list[str] | None,
    out_option("OUT", "A .tsv, .csv, .xlsx, .json or .md file. May be repeated.", callback=_tables),
]
FolderOut = Annotated[Path, out_option("DIR", "The folder to write.")]
ModelName = Annotated[str, model_option("A bundled model's name, or a model's folder.")]
OldModel = Annotated[str, typer.Argument(metavar="MODEL", help="A bundled model's name, or a model's folder.")]
NewModel = Annotated[Path, typer.Argument(metavar="OUT", help="The folder for the new model.")]
LexiconFile = Annotated[
    Path | None,
    typer.Option("--lexicon", metavar="FILE", help="Pronunciations that replace or add to the model's."),
]
Accent = Annotated[
    str | None, typer.Option("--accent", metavar="NAME", help="Also accept this accent as correct: non-rhotic.")
]
Text = Annotated[str | None, typer.Option("--text", metavar="TEXT", help="What is said in every recording.")]
WordList = Annotated[
    Path | None, typer.Option("--list", metavar="TABLE", help="The words that every recording goes through.")
]
Go = StrEnum("Go", "first last")
Attempt = Annotated[
    Go | None, typer.Option("--attempt", help="Which is the speaker's own, when an item is said twice.")
]
Tier = Annotated[
    str | None, typer.Option("--tier", metavar="NAME", help="The TextGrid tier that holds the transcript.")
]
Pattern = Annotated[
    str | None,
    typer.Option(
        "--pattern", metavar="PATTERN", help="Read fields from paths, as in '{speaker}/{session}/{text}'."
    ),
]
Segments = Annotated[
    str | None,
    typer.Option("--tier", metavar="NAME", help="Take each labelled interval of this TextGrid tier alone."),
]
Speaker = Annotated[
    str | None,
    typer.Option("--speaker", metavar="NAME", help="Only this speaker; or who spoke, if the input names no one."),
]
SpeakerColumn = Annotated[str | None, column_option("speakers")]
LabelColumn = Annotated[str, column_option("labels")]
WordTier = Annotated[str, typer.Option("--word-tier", metavar="NAME", help="The tier that holds the words.")]
OnsetMarks = Annotated[Path, typer.Argument(metavar="MARKS", help="A table with the columns file and onset_ms.")]
BoundaryMethod = StrEnum("BoundaryMethod", "learned phrases peaks")
RunCommands = Annotated[bool, typer.Option("--run-commands", help="Run the commands in a wav.scp that you trust.")]
Jobs = Annotated[
    int,
    typer.Option(
        "--jobs", "--nj", "-j", min=0, metavar="N", show_default=False, help="Workers. Default: every core."
    ),
]


def _run_on(context: typer.Context, cmd: str) -> str:
    _command[:] = [context]
    if cmd != "local":
        from voxgauge.jobs.spread import running_on

        context.with_resource(running_on(cmd))
    return cmd


_command: list[typer.Context] = []
Cmd = Annotated[
    str,
    typer.Option(
        "--cmd", metavar="local|slurm", callback=_run_on, help="With slurm, each job is a task of an array."
    ),
]
Shard = Annotated[
    str, typer.Option("--shard", metavar="I/N", show_default=False, help="Do only part I of N, counting from 1.")
]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace files that voxgauge did not write, or that were edited.")
]
Share = Annotated[bool, typer.Option("--share", help="Write the page with no audio and with coded names.")]
Features = Annotated[Path | None, typer.Option("--features", metavar="DIR", help="Use these stored features.")]
LanguageCode = Annotated[
    str | None, typer.Option("--language", metavar="CODE", help="Read digits aloud in this language: en, pl, ...")
]
ModelOut = Annotated[Path, out_option("MODEL", "The folder for the new model.")]
Plot = Annotated[Path | None, typer.Option("--plot", metavar="FILE", help="Draw a .png, .svg or .pdf.")]
Ratings = Annotated[
    Path | None,
    typer.Option(
        "--ratings",
        metavar="TABLE",
        help="Columns utt, word_index, phone_index and rating; or a table from pv-score with corrected verdicts.",
    ),
]
TopRating = Annotated[
    float, typer.Option("--top-rating", min=0.001, help="The mark for a correct phone; a wrong one has 0.")
]
TopGrade = Annotated[
    float, typer.Option("--top-grade", min=0.001, help="The best mark in word_ and utterance_ columns.")
]
EncoderFolder = Annotated[
    Path | None, typer.Option("--encoder", metavar="DIR", help="Read a neural model's encoder from this folder.")
]
EncoderName = Annotated[
    str | None,
    typer.Option(
        "--encoder",
        metavar="NAME",
        help="A Whisper, wav2vec2 or HuBERT hub name or folder. Default: Whisper small.",
    ),
]
EncoderLayers = Annotated[
    list[int] | None, typer.Option("--layer", metavar="N", help="A layer of the encoder to read. May be repeated.")
]
Filterbank = Annotated[
    Path | None,
    typer.Option("--filterbank", metavar="DIR", help="Take cepstra from these learned filters, for MFCCs."),
]


def group(help: str) -> typer.Typer:
    return typer.Typer(
        help=help,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )


def parse_shard(shard: str) -> tuple[int, int]:
    if not (found := re.fullmatch(r"\s*(\d+)\s*/\s*(\d+)\s*", shard)):
        raise UsageError(f"'{shard}' is not a shard.", "Write --shard I/N, as in 2/8.")
    return int(found[1]), int(found[2])


def shard_settings(shard: str) -> tuple[int, int, str]:
    """Return I and N, and the options of the running command that all its shards must share."""
    from voxgauge.corpus.folder import is_audio_name
    from voxgauge.corpus.ownership import checksum

    index, count = parse_shard(shard)
    own = ("shard", "out", "jobs", "cmd", "overwrite", "plot")
    shared = {k: v if isinstance(v, tuple | list) else [v] for k, v in _command[0].params.items() if k not in own}
    names = sorted((key, str(value)) for key, values in shared.items() for value in values) if count > 1 else []
    files = (
        path for _, name in names if not is_audio_name(name) for path in (Path(name), Path(name, "model.json"))
    )
    return index, count, repr((names, [checksum(path) for path in files if os.path.isfile(path)]))


def sharded(corpus: "Corpus", shard: str) -> "Corpus":
    from voxgauge.jobs.shards import shard_of

    return shard_of(corpus, *shard_settings(shard))


def load_recordings(source: list[Path], tier: str | None, pattern: str | None, run_commands: bool) -> "Corpus":
    """Load INPUT for a command that needs no words. A TextGrid is then read only for the segments of `tier`."""
    from voxgauge.corpus.loader import load_corpus

    return load_corpus(source, tier=tier, pattern=pattern, run_commands=run_commands, transcripts=bool(tier))


def load_transcripts(source: Path | list[Path], tier: str | None, pattern: str | None) -> "Corpus":
    """Load INPUT for a command that reads no audio, and so runs none of a wav.scp's commands."""
    from voxgauge.corpus.loader import load_corpus

    return load_corpus(source, tier=tier, pattern=pattern, run_commands=True)


def open_features(folder: Path | None) -> "FeatureArchive | None":
    if folder is None:
        return None
    from voxgauge.features.archive import FeatureArchive

    return FeatureArchive(folder)


def open_filterbank(folder: Path | None) -> "Mfcc | None":
    if folder is None:
        return None
    from voxgauge.features.stored_filterbank import load_filterbank

    return load_filterbank(folder)


def write_figures(
    columns: Sequence[str],
    rows: "Rows",
    out: list[str] | None,
    overwrite: bool,
    inputs: Iterable[object],
    failures: "Sequence[Failure] | None" = None,
) -> None:
    """Write one finished table, over none of the `inputs`, and list the failures beside it."""
    from voxgauge.reports.outputs import Outputs, report_failures, write_table

    write_table(columns, rows, Outputs(out or (), overwrite), inputs=map(str, inputs))
    if failures is not None:
        report_failures(failures, out or (), overwrite=overwrite)


def finish(failures: "Sequence[Failure]") -> None:
    raise typer.Exit(1 if failures else 0)


def finish_writing(out: Path, failures: "Sequence[Failure]", overwrite: bool, news: str = "Wrote %s") -> None:
    """End a command that made one thing out of many inputs."""
    from voxgauge.reports.outputs import report_failures

    logging.getLogger(__name__).info(news, out)
    report_failures(failures, [out], overwrite=overwrite)
    finish(failures)


def check_model_folder(out: Path, overwrite: bool, *made_from: str) -> None:
    """Refuse before the training, and not after it, if the new model may not be written there."""
    from voxgauge.corpus.ownership import check_folder_replaceable

    check_folder_replaceable(out, overwrite=overwrite, inputs=[f"{name}/model.json" for name in made_from])


def model_before(
    out: Path, name: str, overwrite: bool, lexicon: Path | None = None, accent: str | None = None
) -> "Model":
    """Load the model that a new one is made from, once it is clear that the new one can be written."""
    from voxgauge.model import load_model

    check_model_folder(out, overwrite, name)
    return load_model(name, lexicon=lexicon, accent=accent)


def checkpoint_of(out: Path) -> Path:
    return out.resolve().with_name(f".{out.resolve().name}.checkpoint.npz")


def finish_training(trained: "Trained", out: Path, overwrite: bool) -> None:
    from voxgauge.model import save_model

    save_model(trained.model, out, overwrite=overwrite)
    checkpoint_of(out).unlink(missing_ok=True)
    finish_writing(out, trained.failures, overwrite)
