"""`voxgauge features`."""

from pathlib import Path
from typing import Annotated

import typer
from voxgauge.cli import options as o

from voxgauge.errors import UsageError

app = o.group("Store features in HDF5, and exchange them with Kaldi.")

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The folder of features.")]


@app.command()
def compute(
    source: o.Inputs,
    folder: Folder,
    model: Annotated[
        str | None, o.model_option("Take the settings from this model, to align or decode with it.")
    ] = None,
    max_frequency: Annotated[
        float | None, typer.Option(metavar="HZ", help="Use 3700 for 8 kHz audio. Default: 7600.")
    ] = None,
    filterbank: o.Filterbank = None,
    tier: o.Tier = None,
    pattern: o.Pattern = None,
    jobs: o.Jobs = 0,
    cmd: o.Cmd = "local",
    shard: o.Shard = "1/1",
    overwrite: o.Overwrite = False,
    run_commands: o.RunCommands = False,
) -> None:
    """Compute 13 normalised MFCCs with deltas and double deltas."""
    from voxgauge.corpus.loader import load_corpus
    from voxgauge.features.extraction import fit_front_end, store_features
    from voxgauge.features.frontend import FrontEnd
    from voxgauge.features.mfcc import Mfcc
    from voxgauge.model import load_model
    from voxgauge.reports.outputs import report_failures
    from voxgauge.reports.receipts import named_for, write_receipt

    if sum(map(bool, (model, max_frequency, filterbank))) > 1:
        raise UsageError(
            "each of these sets the front end.", "Give one of --model, --max-frequency and --filterbank."
        )
    corpus = load_corpus(source, tier=tier, pattern=pattern, run_commands=run_commands)
    own = o.sharded(corpus, shard)
    front_end: FrontEnd
    if model:
        front_end = load_model(model).bands[0].emissions.front_end
    else:
        front_end = fit_front_end(
            corpus,
            o.open_filterbank(filterbank) or Mfcc(max_frequency=max_frequency or Mfcc.max_frequency),
            jobs=jobs,
        )
    failures = store_features(own, folder, front_end, jobs=jobs, overwrite=overwrite)
    report_failures(failures, [named_for(folder, own.part)], overwrite=overwrite)
    if own.part:
        write_receipt(named_for(folder, own.part), own.part, [], failures)
    o.finish(failures)


@app.command()
def export(
    folder: Folder, ark: Annotated[Path, typer.Argument(metavar="OUT.ark")], overwrite: o.Overwrite = False
) -> None:
    """Write the features as OUT.ark and OUT.scp."""
    from voxgauge.features.archive import FeatureArchive
    from voxgauge.features.ark import export_ark

    if ark.suffix != ".ark":
        raise UsageError(f"{ark} does not end in .ark.", "Name it feats.ark, say; feats.scp is written beside it.")
    export_ark(FeatureArchive(folder), ark, overwrite=overwrite)


@app.command("import")
def import_(
    source: Annotated[Path, typer.Argument(metavar="ARK_OR_SCP")],
    folder: Folder,
    frame_shift: Annotated[float, typer.Option(min=0.001, help="Seconds from one frame to the next.")] = 0.01,
    overwrite: o.Overwrite = False,
) -> None:
    """Store Kaldi matrices as they are, for train, align and phones to take with --features."""
    from voxgauge.features.ark import import_ark

    import_ark(source, folder, frame_shift=frame_shift, overwrite=overwrite)
