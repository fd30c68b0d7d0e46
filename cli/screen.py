"""`voxgauge screen`."""

import logging
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from voxgauge.cli import options as o

from voxgauge.errors import UsageError

if TYPE_CHECKING:
    from voxgauge.screening.running import Screened

log = logging.getLogger(__name__)
app = o.group("Screening studies, with guards against leaks and confounds. Their results are no diagnosis.")

Source = Annotated[
    Path, typer.Argument(metavar="INPUT", help="Recordings as for any command, or a table from measure.")
]
Labels = Annotated[
    Path | None, typer.Option(metavar="TABLE", help="A row for each file or speaker. Default: INPUT itself.")
]
Sets = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME", help="May be repeated. Default: voice and mfcc, or all in a table."),
]
LabelColumn = Annotated[str, typer.Option(metavar="NAME", help="The column of labels.")]
Positive = Annotated[
    str | None, typer.Option(metavar="LABEL", help="Of two labels, the one that is screened for.")
]
OnePerPerson = Annotated[
    bool, typer.Option("--one-per-person", help="Each recording with no speaker is another person's.")
]
Metadata = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="A column to try as a baseline, besides age, sex, site and device."),
]
Fusion = Annotated[str, typer.Option(metavar="KIND", help="How sets are joined: kernel, early, pca or two-stage.")]
Models = Annotated[
    list[str] | None,
    typer.Option(
        "--model",
        metavar="KIND",
        help="svm (the default), mtr-crnn, mtr-crnn-masked, wavrx, wavrx-temporal, wavrx-dynamics or slim.",
    ),
]
Epochs = Annotated[int | None, typer.Option(min=1, metavar="N", help="A network's passes. Default: its own.")]
Seed = Annotated[int, typer.Option(min=0, metavar="N", help="For the folds, and for networks.")]
Cache = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Keep the networks' frames and training here, for later runs.")
]


@contextmanager
def _cache_for(cache: Path | None, outs: Sequence[str | Path]) -> Iterator[Path | None]:
    """Unless one is named, it lies beside the first output until the work is done, so a killed run goes on."""
    if cache is not None or not outs:
        yield cache
        return
    yield (hidden := Path(outs[0]).resolve().with_name(f".{Path(outs[0]).resolve().name}.voxgauge-cache"))
    shutil.rmtree(hidden, ignore_errors=True)


def _tell(screened: "Screened") -> None:
    from voxgauge.screening.findings import NO_DIAGNOSIS

    log.warning("%s", "\n".join([*screened.findings.statements, NO_DIAGNOSIS]))


@app.command()
def evaluate(
    source: Source,
    labels: Labels = None,
    out: Annotated[
        list[str] | None, o.out_option("OUT", "A .tsv, .csv, .xlsx, .json, .md or .html file. May be repeated.")
    ] = None,
    sets: Sets = None,
    models: Models = None,
    label_column: LabelColumn = "label",
    positive: Positive = None,
    one_per_person: OnePerPerson = False,
    metadata: Metadata = None,
    fusion: Fusion = "kernel",
    filterbank: o.Filterbank = None,
    encoder: o.EncoderName = None,
    layers: o.EncoderLayers = None,
    epochs: Epochs = None,
    seed: Seed = 0,
    cache: Cache = None,
    compare: Annotated[
        bool, typer.Option("--compare", help="Also try each set alone, and each kind of fusion.")
    ] = False,
    each: Annotated[bool, typer.Option("--each", help="Also try each set alone.")] = False,
    by: Annotated[str | None, typer.Option(metavar="NAME", help="Also give the figures by this column.")] = None,
    across: Annotated[
        str | None, typer.Option(metavar="NAME", help="Test each value of this column on a model of the others.")
    ] = None,
    test: Annotated[
        Path | None, typer.Option(metavar="INPUT", help="Test on this corpus, and train on INPUT.")
    ] = None,
    test_labels: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="Its labels, if it holds none.")
    ] = None,
    changed: Annotated[
        Path | None, typer.Option(metavar="INPUT", help="Test on these altered copies of the held-out recordings.")
    ] = None,
    shuffle: Annotated[
        bool, typer.Option("--shuffle", help="Shuffle the labels, which must give chance.")
    ] = False,
    predictions: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="Also write each system's held-out predictions.")
    ] = None,
    saliency: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="Also write mtr-crnn's saliency maps.")
    ] = None,
    pattern: o.Pattern = None,
    jobs: o.Jobs = 0,
    cmd: o.Cmd = "local",
    overwrite: o.Overwrite = False,
    run_commands: o.RunCommands = False,
) -> None:
    """Cross-validate a classifier, beside the majority class, the metadata alone and the channel alone."""
    from voxgauge.corpus.ownership import check_replaceable
    from voxgauge.reports.outputs import check_tables, report_failures
    from voxgauge.reports.screening_page import write_screening_page
    from voxgauge.screening import details
    from voxgauge.screening.findings import COLUMNS
    from voxgauge.screening.running import screen

    pages = [Path(target) for target in out or () if target.lower().endswith(".html")]
    tables, extras = [x for x in out or () if Path(x) not in pages], [x for x in (predictions, saliency) if x]
    check_tables([*tables, *extras])
    if saliency and "mtr-crnn" not in ",".join(models or ()).lower():
        raise UsageError("only mtr-crnn has saliency maps.", "Add --model mtr-crnn.")
    if not overwrite:
        inputs = [str(x) for x in (source, labels, test, test_labels, changed) if x]
        check_replaceable([*map(Path, out or ()), *extras], inputs=inputs)
    with _cache_for(cache, [*(out or ()), *extras]) as folder:
        screened = screen(
            source,
            labels,
            sets=sets or (),
            models=models or (),
            label_column=label_column,
            positive=positive,
            one_per_person=one_per_person,
            metadata=metadata or (),
            fusion=fusion,
            filterbank=o.open_filterbank(filterbank),
            encoder=encoder,
            layers=layers or (),
            epochs=epochs,
            seed=seed,
            cache=folder,
            compare=compare,
            each=each,
            by=by,
            across=across,
            test=test,
            test_labels=test_labels,
            changed=changed,
            shuffle=shuffle,
            pattern=pattern,
            run_commands=run_commands,
            jobs=jobs,
        )
    if predictions:
        rows = details.prediction_rows(screened.study, screened.findings)
        o.write_figures(
            details.prediction_columns(screened.study), rows, [str(predictions)], overwrite, screened.files
        )
    if saliency and (maps := details.saliency_maps(screened.findings)) is not None:
        o.write_figures(
            details.SALIENCY_COLUMNS, details.saliency_rows(maps), [str(saliency)], overwrite, screened.files
        )
    if tables or not pages:
        o.write_figures(COLUMNS, screened.findings.rows, tables, overwrite, screened.files)
    for page in pages:
        write_screening_page(screened.findings, screened.study.failures, page, overwrite=overwrite)
    report_failures(screened.study.failures, out or (), overwrite=overwrite)
    _tell(screened)
    o.finish(screened.study.failures)


@app.command()
def train(
    source: Source,
    out: o.ModelOut,
    labels: Labels = None,
    sets: Sets = None,
    models: Models = None,
    label_column: LabelColumn = "label",
    positive: Positive = None,
    one_per_person: OnePerPerson = False,
    metadata: Metadata = None,
    fusion: Fusion = "kernel",
    filterbank: o.Filterbank = None,
    encoder: o.EncoderName = None,
    layers: o.EncoderLayers = None,
    epochs: Epochs = None,
    seed: Seed = 0,
    cache: Cache = None,
    pattern: o.Pattern = None,
    jobs: o.Jobs = 0,
    cmd: o.Cmd = "local",
    overwrite: o.Overwrite = False,
    run_commands: o.RunCommands = False,
) -> None:
    """Train on everything. The model keeps what cross-validation showed, and repeats it when it is used."""
    from voxgauge.screening.running import train_screening
    from voxgauge.screening.storage import save_screening_model

    o.check_model_folder(out, overwrite)
    with _cache_for(cache, [out]) as folder:
        model, screened = train_screening(
            source,
            labels,
            sets=sets or (),
            models=models or (),
            label_column=label_column,
            positive=positive,
            one_per_person=one_per_person,
            metadata=metadata or (),
            fusion=fusion,
            filterbank=o.open_filterbank(filterbank),
            encoder=encoder,
            layers=layers or (),
            epochs=epochs,
            seed=seed,
            cache=folder,
            pattern=pattern,
            run_commands=run_commands,
            jobs=jobs,
        )
        save_screening_model(model, out, overwrite=overwrite)
    _tell(screened)
    o.finish_writing(out, screened.study.failures, overwrite)


@app.command()
def predict(
    source: Source,
    model: Annotated[str, typer.Option("--model", metavar="MODEL", help="From 'screen train'.")],
    out: o.TableOut = None,
    pool: Annotated[bool, typer.Option("--pool", help="Give one row for each speaker.")] = False,
    encoder: o.EncoderFolder = None,
    pattern: o.Pattern = None,
    jobs: o.Jobs = 0,
    cmd: o.Cmd = "local",
    overwrite: o.Overwrite = False,
    run_commands: o.RunCommands = False,
) -> None:
    """Give each recording a label and each label's probability, for people like the study's."""
    from voxgauge.corpus.records import apart
    from voxgauge.screening import model as models
    from voxgauge.screening.findings import NO_DIAGNOSIS
    from voxgauge.screening.storage import load_screening_model

    loaded = load_screening_model(model, encoder=encoder)
    samples = models.samples_for(loaded, source, pattern=pattern, run_commands=run_commands, jobs=jobs)
    rows, failures = apart(models.predict(loaded, samples, pool=pool))
    o.write_figures(loaded.columns, rows, out, overwrite, samples.files, failures)
    log.warning("In cross-validation: %s\n%s", loaded.finding, NO_DIAGNOSIS)
    o.finish(failures)
