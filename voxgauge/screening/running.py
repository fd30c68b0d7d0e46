"""A whole study in one call: from recordings or measures and their labels, to figures and a model."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voxgauge.corpus.tables import TABLE_SUFFIXES
from voxgauge.errors import UsageError
from voxgauge.features.mfcc import Mfcc
from voxgauge.measures.sets import set_names
from voxgauge.screening.evaluation import hold_out, repeats_of, systems_of
from voxgauge.screening.findings import Findings, findings_of
from voxgauge.screening.labels import Labels
from voxgauge.screening.samples import load_samples
from voxgauge.screening.study import Study, build_study

Source = str | Path


class Screened(NamedTuple):
    study: Study
    findings: Findings
    files: frozenset[str]


def _labels_for(source: Source, labels: Source | None, label: str, others: Sequence[str]) -> Labels:
    if labels is None and Path(source).suffix.lower() not in (*TABLE_SUFFIXES, ".json"):
        raise UsageError(
            f"{source} holds no labels.", "Give a table of files and labels, as INPUT or with --labels."
        )
    return Labels(labels or source, label, others)


def screen(
    source: Source,
    labels: Source | None = None,
    *,
    sets: str | Sequence[str] = (),
    label_column: str = "label",
    positive: str | None = None,
    one_per_person: bool = False,
    metadata: Sequence[str] = (),
    fusion: str = "kernel",
    compare: bool = False,
    each: bool = False,
    by: str | None = None,
    across: str | None = None,
    test: Source | None = None,
    test_labels: Source | None = None,
    changed: Source | None = None,
    shuffle: bool = False,
    filterbank: Mfcc | None = None,
    pattern: str | None = None,
    run_commands: bool = False,
    jobs: int = 0,
) -> Screened:
    """Cross-validate, beside the baselines. The arguments are the options of `voxgauge screen evaluate`."""
    if test is not None and (across or changed):
        raise UsageError("--test goes with neither --across nor --changed.", "Give one of them.")
    others = [name for name in (by, across) if name]
    corpora = [(source, labels), *([(test, test_labels)] if test is not None else [])]
    tables = [_labels_for(own, table, label_column, [*others, *metadata]) for own, table in corpora]
    parts = [
        load_samples(
            own, set_names(sets), filterbank=filterbank, pattern=pattern, run_commands=run_commands, jobs=jobs
        )
        for own, _ in corpora
    ]
    study = build_study(
        list(zip(parts, tables)),
        label_column,
        others=others,
        metadata=metadata,
        positive=positive,
        one_per_person=one_per_person,
    )
    study, values = study.shuffled() if shuffle else study, None
    if across:  # a model cannot learn a site that it has never seen, so that is no baseline
        kept = {name: x for name, x in study.metadata.items() if x != tables[0].headings[across]}
        study = replace(study, metadata=kept)
    if changed is not None:
        changed = Path(changed, "data") if Path(changed, "data/wav.scp").is_file() else changed
        copies = load_samples(changed, study.measured, filterbank=filterbank, run_commands=run_commands, jobs=jobs)
        found = {sample.utterance.name: sample.values for sample in copies.rows}
        if copies.sets != study.sets or not found.keys() >= set(study.names):
            raise UsageError(
                f"{changed} lacks some of the study's recordings or measures.", "Make it from the same INPUT."
            )
        values = np.array([found[name] for name in study.names])
    results = hold_out(
        study,
        systems_of(study, fusion, compare=compare, each=each),
        repeats_of(study, across),
        changed=values,
        jobs=jobs,
    )
    files = frozenset([*(str(table.path) for table in tables), *(file for part in parts for file in part.files)])
    return Screened(study, findings_of(study, results, by=by or across), files)
