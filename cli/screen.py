"""`voxgauge screen`."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from voxgauge.cli import options as o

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


def _tell(screened: "Screened") -> None:
    from voxgauge.screening.findings import NO_DIAGNOSIS

    log.warning("%s", "\n".join([*screened.findings.statements, NO_DIAGNOSIS]))


@app.command()
def evaluate(
    source: Source,
    labels: Labels = None,
    out: Annotated[
        list[str] | None,
        typer.Option(
            "--out", "-o", metavar="OUT", help="A .tsv, .csv, .json, .md or .html file. May be repeated."
        ),
    ] = None,
    sets: Sets = None,
    label_column: LabelColumn = "label",
    positive: Positive = None,
    one_per_person: OnePerPerson = False,
    metadata: Metadata = None,
    fusion: Fusion = "kernel",
    filterbank: o.Filterbank = None,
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
    pattern: o.Pattern = None,
    jobs: o.Jobs = 0,
    cmd: o.Cmd = "local",
    overwrite: o.Overwrite = False,
    run_commands: o.RunCommands = False,
) -> None:
    """Cross-validate a classifier, beside the majority class, the metadata alone and the channel alone."""
    from voxgauge.corpus.ownership import check_replaceable
    from voxgauge.reports.outputs import Outputs, check_tables, report_failures, write_table
    from voxgauge.reports.screening_page import write_screening_page
    from voxgauge.screening.findings import COLUMNS
    from voxgauge.screening.running import screen

    pages = [Path(target) for target in out or () if target.lower().endswith(".html")]
    check_tables(tables := [target for target in out or () if Path(target) not in pages])
    if not overwrite:
        check_replaceable(
            list(map(Path, out or ())), inputs=[str(x) for x in (source, labels, test, test_labels, changed) if x]
        )
    screened = screen(
        source,
        labels,
        sets=sets or (),
        label_column=label_column,
        positive=positive,
        one_per_person=one_per_person,
        metadata=metadata or (),
        fusion=fusion,
        filterbank=o.open_filterbank(filterbank),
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
    if tables or not pages:
        write_table(COLUMNS, screened.findings.rows, Outputs(tables, overwrite), inputs=screened.files)
    for page in pages:
        write_screening_page(screened.findings, page, overwrite=overwrite)
    report_failures(screened.study.failures, out or (), overwrite=overwrite)
    _tell(screened)
    o.finish(screened.study.failures)


@app.command()
def train(
    source: Source,
    out: o.ModelOut,
    labels: Labels = None,
    sets: Sets = None,
    label_column: LabelColumn = "label",
    positive: Positive = None,
    one_per_person: OnePerPerson = False,
    metadata: Metadata = None,
    fusion: Fusion = "kernel",
    filterbank: o.Filterbank = None,
    pattern: o.Pattern = None,
    jobs: o.Jobs = 0,
    cmd: o.Cmd = "local",
    overwrite: o.Overwrite = False,
    run_commands: o.RunCommands = False,
) -> None:
    """Train on everything. The model keeps what cross-validation showed, and repeats it when it is used."""
    from voxgauge.corpus.ownership import check_folder_replaceable
    from voxgauge.screening.model import train_screening
    from voxgauge.screening.running import screen
    from voxgauge.screening.storage import save_screening_model

    check_folder_replaceable(out, overwrite=overwrite)
    screened = screen(
        source,
        labels,
        sets=sets or (),
        label_column=label_column,
        positive=positive,
        one_per_person=one_per_person,
        metadata=metadata or (),
        fusion=fusion,
        filterbank=o.open_filterbank(filterbank),
        pattern=pattern,
        run_commands=run_commands,
        jobs=jobs,
    )
    save_screening_model(
        train_screening(screened.study, screened.findings, fusion, o.open_filterbank(filterbank)),
        out,
        overwrite=overwrite,
    )
    _tell(screened)
    o.finish_writing(out, screened.study.failures, overwrite)


@app.command()
def predict(
    source: Source,
    model: Annotated[str, typer.Option("--model", metavar="MODEL", help="From 'screen train'.")],
    out: o.TableOut = None,
    pool: Annotated[bool, typer.Option("--pool", help="Give one row for each speaker.")] = False,
    pattern: o.Pattern = None,
    jobs: o.Jobs = 0,
    cmd: o.Cmd = "local",
    overwrite: o.Overwrite = False,
    run_commands: o.RunCommands = False,
) -> None:
    """Give each recording a label and each label's probability, for people like the study's."""
    from voxgauge.corpus.records import apart
    from voxgauge.reports.outputs import Outputs, check_tables, report_failures, write_table
    from voxgauge.screening import model as models
    from voxgauge.screening.findings import NO_DIAGNOSIS
    from voxgauge.screening.samples import load_samples
    from voxgauge.screening.storage import load_screening_model

    check_tables(out or ())
    loaded = load_screening_model(model)
    samples = load_samples(
        source,
        list(loaded.sets),
        for_study=False,
        filterbank=loaded.filterbank,
        pattern=pattern,
        run_commands=run_commands,
        jobs=jobs,
    )
    rows, failures = apart(models.predict(loaded, samples, pool=pool))
    write_table(loaded.columns, rows, Outputs(out or (), overwrite), inputs=samples.files)
    report_failures(failures, out or (), overwrite=overwrite)
    log.warning("In cross-validation: %s\n%s", loaded.finding, NO_DIAGNOSIS)
    o.finish(failures)
