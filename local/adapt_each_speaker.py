"""Score and recognise each half of each speaker's utterances with the model adapted to the other half.

Writes OUT/scores.tsv and OUT/bigram.tsv. Without RATINGS, every phone of the adapting half counts as correct.

usage: adapt_each_speaker.py DATA MODEL METHOD CMD JOBS OUT [RATINGS]
"""

from pathlib import Path
from typing import Any

from voxgauge import (
    Corpus,
    Failure,
    Outputs,
    adapt_model,
    load_corpus,
    load_model,
    read_correct,
    recognize_phones,
    run_script,
    running_on,
    score_corpus,
    spread,
    write_table,
)


def main(
    data: Path, folder: Path, method: Path, cmd: Path, jobs: Path, out: Path, ratings: Path | None = None
) -> None:
    model, utterances = load_model(str(folder)), load_corpus(data).utterances
    correct = read_correct(ratings) if ratings else None
    speakers = [
        [u for u in utterances if u.speaker == name] for name in dict.fromkeys(u.speaker for u in utterances)
    ]

    def half(pair: tuple[Corpus, Corpus]) -> list[list[Any]]:
        adapted = adapt_model(pair[0], model, method=str(method), correct=correct, trust_transcripts=True, jobs=1)
        outcomes = [list(task(pair[1], adapted.model, jobs=1)) for task in (score_corpus, recognize_phones)]
        return [[result for result in results if not isinstance(result, Failure)] for results in outcomes]

    pairs = [(Corpus.of(own[k::2]), Corpus.of(own[1 - k :: 2])) for own in speakers for k in (0, 1)]
    with running_on(str(cmd)):
        done = list(spread(half, pairs, jobs=int(str(jobs))))
    scores = (
        (result.utterance.name, p.word_index, p.phone_index, p.phone, p.posterior)
        for results, _ in done
        for result in results
        for p in result.phones
    )
    write_table(("utt", "word_index", "phone_index", "phone", "posterior"), scores, Outputs([out / "scores.tsv"]))
    phones = (row[:2] for _, results in done for result in results for row in result.rows())
    write_table(("utt", "phone"), phones, Outputs([out / "bigram.tsv"]))


if __name__ == "__main__":
    run_script(main, __doc__)
