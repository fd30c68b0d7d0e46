"""Split a table of labelled sentences into folds that share no group, and into folds that share no speaker.

Writes OUT/{all,tested}.tsv, OUT/group_N_{train,test}.tsv and OUT/speaker_N_{train,test}.tsv. A row whose `tuning`
cell is 1 helped to choose settings, so it is trained on and never tested.

usage: label_folds.py TABLE OUT LABEL_COLUMN GROUP_COLUMN
"""

import os
from pathlib import Path

from voxgauge import Outputs, UsageError, load_corpus, read_labels, run_script, write_table

FOLDS = 4
COLUMNS = ("file", "text", "speaker", "group", "modality")


def main(table: Path, out: Path, label_column: Path, group_column: Path) -> None:
    corpus = load_corpus(table)
    if corpus.failures:
        raise UsageError(f"{len(corpus.failures)} rows cannot be used.", f"The first: {corpus.failures[0]}")
    labels, groups = (read_labels(table, str(column)) for column in (label_column, group_column))
    tuning = read_labels(table, "tuning", required=False)
    rows = {
        u.name: (os.path.abspath(u.recording.source), u.text, u.speaker, groups[u.name], labels[u.name])
        for u in corpus.utterances
    }
    tested = [name for name in rows if tuning[name] != "1"]
    tables = {"all": list(rows), "tested": tested}
    for kind in "group", "speaker":
        owners = {name: row[COLUMNS.index(kind)] or "" for name, row in rows.items()}
        names = sorted({owners[name] for name in tested})
        if kind == "group" and (len(names) < 2 or not all(names)):
            raise UsageError(
                f"the column {group_column} does not split the rows.", "Fill it in, with two values or more."
            )
        for fold in range(min(FOLDS, len(names)) if len(names) > 1 else 0):
            held = set(names[fold::FOLDS])
            tables[f"{kind}_{fold + 1}_train"] = [name for name in rows if owners[name] not in held]
            tables[f"{kind}_{fold + 1}_test"] = [name for name in tested if owners[name] in held]
    for stale in *out.glob("*_[0-9]_t*.tsv"), out / "transcribed":
        stale.unlink(missing_ok=True)
    for title, members in tables.items():
        write_table(COLUMNS, (rows[name] for name in members), Outputs([out / f"{title}.tsv"]))
    if all(utterance.text for utterance in corpus.utterances):
        (out / "transcribed").touch()


if __name__ == "__main__":
    run_script(main, __doc__)
