"""Word n-grams with back-off: estimating them, and the ARPA format. Weights are log10 here, as in ARPA files."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from voxgauge.corpus.lexicon import word_key
from voxgauge.corpus.textfile import read_lines
from voxgauge.errors import UsageError

START, END = "<s>", "</s>"
MAX_ORDER, MAX_NGRAMS = 5, 5_000_000
NEVER = -99.0

Words = tuple[str, ...]


@dataclass(frozen=True)
class Ngrams:
    probabilities: dict[Words, float]
    backoffs: dict[Words, float]
    order: int

    @property
    def vocabulary(self) -> list[str]:
        """The words that can be said: no sentence marks, and no `<unk>`."""
        return [words[0] for words in self.probabilities if len(words) == 1 and not re.fullmatch("<.*>", words[0])]

    def log10(self, history: Words, word: str) -> float:
        total = 0.0
        for first in range(max(len(history) - self.order + 1, 0), len(history) + 1):
            if (found := self.probabilities.get((*history[first:], word))) is not None:
                return total + found
            total += self.backoffs.get(history[first:], 0.0)
        return NEVER

    def after(self, history: Words, word: str) -> Words:
        """Return as much of the new history as the model can use."""
        history = (*history, word)[max(len(history) + 2 - self.order, 0) :]
        while history and history not in self.probabilities:
            history = history[1:]
        return history

    def arpa_lines(self) -> Iterator[str]:
        by_order = [
            sorted(words for words in self.probabilities if len(words) == n) for n in range(1, self.order + 1)
        ]
        yield "\\data\\\n"
        yield from (f"ngram {n}={len(ngrams)}\n" for n, ngrams in enumerate(by_order, 1))
        for n, ngrams in enumerate(by_order, 1):
            yield f"\n\\{n}-grams:\n"
            for words in ngrams:
                backoff = f"\t{self.backoffs[words]:.6f}" if words in self.backoffs else ""
                yield f"{self.probabilities[words]:.6f}\t{' '.join(words)}{backoff}\n"
        yield "\n\\end\\\n"


def estimate_ngrams(sentences: Iterable[Sequence[str]], order: int = 3, vocabulary: Iterable[str] = ()) -> Ngrams:
    """Interpolated Kneser-Ney. Unseen words of `vocabulary` share what is discounted from the rest."""
    if not 1 <= order <= MAX_ORDER:
        raise UsageError(f"an order of {order} is not possible.", f"Choose from 1 to {MAX_ORDER}.")
    counts: list[Counter[Words]] = [Counter() for _ in range(order + 1)]
    for sentence in sentences:
        words = (START, *sentence, END)
        for last in range(2, len(words) + 1):
            counts[min(last, order)][words[max(last - order, 0) : last]] += 1
    for n in range(order, 1, -1):  # a lower order counts the different words that come before
        counts[n - 1].update(words[1:] for words in counts[n])
    if not counts[1]:
        raise UsageError("there is no sentence to learn from.", "Give transcripts, or a text file.")
    known = sorted({*vocabulary, END, *(words[0] for words in counts[1])})
    chances: dict[Words, float] = {(): 1 / len(known)}
    backoffs: dict[Words, float] = {}
    for n in range(1, order + 1):
        times = Counter(counts[n].values())
        discount = min(max(times[1] / max(times[1] + 2 * times[2], 1), 0.3), 0.95)
        followers: dict[Words, list[int]] = defaultdict(list)
        for words, count in counts[n].items():
            followers[words[:-1]].append(count)
        totals = {history: sum(seen) for history, seen in followers.items()}
        backoffs |= {history: discount * len(seen) / totals[history] for history, seen in followers.items()}
        for words in counts[n] if n > 1 else [(word,) for word in known]:
            own = max(counts[n][words] - discount, 0) / totals[words[:-1]]
            chances[words] = own + backoffs[words[:-1]] * chances[words[1:]]
    probabilities, weights = (
        {words: math.log10(p) for words, p in table.items() if words} for table in (chances, backoffs)
    )
    return Ngrams(probabilities | {(START,): NEVER}, weights, order)


def read_arpa(path: str | Path) -> Ngrams:
    """Words are taken in lower case. Of n-grams that then look alike, the likelier is kept."""
    probabilities: dict[Words, float] = {}
    backoffs: dict[Words, float] = {}
    promised: dict[int, int] = {}
    present: Counter[int] = Counter()
    order = 0
    for number, line in read_lines(path):
        if not order and (found := re.fullmatch(r"ngram\s+(\d{1,2})\s*=\s*(\d{1,18})", line, re.IGNORECASE)):
            promised[int(found[1])] = int(found[2])
            if sum(promised.values()) > MAX_NGRAMS:
                raise UsageError(f"{path} has over {MAX_NGRAMS:,} n-grams.", "Prune it.")
        elif line[0] == "\\":
            order = int(found[1]) if (found := re.fullmatch(r"\\(\d{1,2})-grams:", line, re.IGNORECASE)) else 0
        elif order:
            fields = word_key(line).split()
            try:
                probability, *backoff = map(float, (fields[0], *fields[order + 1 :]))
                if len(fields) <= order or len(backoff) > 1 or not (probability <= 0 and sum(backoff) < 99):
                    raise ValueError
            except ValueError:
                advice = (
                    f"Each line of this section is a log10 probability, {order} words, and perhaps a back-off."
                )
                raise UsageError(f"{path}, line {number} is not an n-gram.", advice) from None
            present[order] += 1
            if (probability := max(probability, NEVER)) >= probabilities.get(
                words := tuple(fields[1 : order + 1]), NEVER
            ):
                probabilities[words] = probability
                if backoff:
                    backoffs[words] = max(backoff[0], NEVER)
    if not present[1] or (END,) not in probabilities:
        raise UsageError(f"{path} is not an ARPA language model.", "Make one with 'voxgauge train ngram'.")
    if any(present[n] < count for n, count in promised.items()):
        raise UsageError(f"{path} has fewer n-grams than its header says.", "Copy it again; it may be cut short.")
    return Ngrams(probabilities, backoffs, max(present))
