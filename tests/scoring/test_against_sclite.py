"""Our counts against those of NIST's sclite, utterance by utterance."""

import random
import re
import shutil
import subprocess

import pytest

from speechgrid_coordinator.transcripts.matching import match
from speechgrid_coordinator.transcripts.reading import read_transcripts
from speechgrid_shared.scoring.errors import Reference
from speechgrid_shared.scoring.normaliser import Normaliser

COUNTS = ("words", "substitutions", "deletions", "insertions")
SCLITE = ["sclite"] if shutil.which("sclite") else ["sctk", "sclite"]
needs_sclite = pytest.mark.skipif(
    not shutil.which(SCLITE[0]), reason="sclite (Debian's sctk) is not installed"
)


def our_counts(reference, hypotheses, normaliser="none"):
    said, heard = read_transcripts(reference, "reference"), read_transcripts(hypotheses, "hypothesis")
    ids = list(said.texts)
    matched = match(heard, ids, said.stretches, said.ignored)
    errors = Reference(ids, ids, list(said.texts.values()), Normaliser(normaliser)).errors(matched.texts)
    return list(zip(*(errors[name].to_pylist() for name in COUNTS), strict=True))


def sclite_counts(reference, hypotheses):
    files = ["-r", reference, reference.suffix[1:], "-h", hypotheses, hypotheses.suffix[1:]]
    command = [*SCLITE, *files, "-i", "rm", "-D", "-e", "utf-8", "-f", "0", "-o", "pralign", "stdout"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    scores = re.findall(r"Scores: \(#C #S #D #I\) (\d+) (\d+) (\d+) (\d+)", printed)
    return [(int(c) + int(s) + int(d), int(s), int(d), int(i)) for c, s, d, i in scores]


def plain(rng, most=14):
    """So few different words that most alignments are tied."""
    return " ".join(rng.choices(rng.choice(["ab", "abcA", "abcdeéÉ"]), k=rng.randint(0, most)))


def marked(rng, most=10, depth=0):
    def part():
        chance, word = rng.random(), rng.choice("abcd")
        if chance < 0.2 and depth < 2:
            return (
                "{ " + " / ".join(marked(rng, 2, depth + 1) or "@" for _ in range(rng.randint(2, 3))) + " }"
            )
        return f"({word})" if chance < 0.3 else f"{word};tag" if chance < 0.33 else word

    return " ".join(part() for _ in range(rng.randint(0, most)))


def assert_equal_on(folder, pairs):
    files = folder / "reference.trn", folder / "hypotheses.trn"
    for side, file in enumerate(files):
        file.write_text("".join(f"{pair[side]} (s-{at:05})\n" for at, pair in enumerate(pairs)), "utf-8")
    compared = zip(pairs, our_counts(*files), sclite_counts(*files), strict=True)
    assert [(pair, ours, theirs) for pair, ours, theirs in compared if ours != theirs] == []


@needs_sclite
@pytest.mark.parametrize(
    ("said", "heard"), [(plain, plain), (marked, plain), (plain, marked), (marked, marked)]
)
def test_random_utterances(tmp_path, said, heard):
    rng = random.Random(1)
    assert_equal_on(tmp_path, [(said(rng), heard(rng)) for _ in range(3000)])


@needs_sclite
def test_long_utterances_whose_alignment_strays_from_the_diagonal(tmp_path):
    rng = random.Random(2)
    pairs = []
    for _ in range(30):
        said = rng.choices("abcdefgh"[: rng.randint(2, 8)], k=rng.randint(300, 700))
        heard = list(said)
        for _ in range(rng.randint(2, 25)):
            at, longest = rng.randrange(len(heard) + 1), rng.choice([2, 2, 60])
            heard[at : at + rng.randint(0, longest)] = rng.choices("abx", k=rng.randint(0, longest))
        pairs.append((" ".join(said), " ".join(heard)))
    assert_equal_on(tmp_path, pairs)


@needs_sclite
def test_random_ctm_against_stm(tmp_path):
    rng = random.Random(3)
    stm, ctm = [], []
    for track in (f"r{number:03} {channel}" for number in range(100) for channel in "AB"):
        end = 0.0
        for _ in range(rng.randint(1, 5)):
            start = end + rng.choice([0, 0, 0.7])
            end = start + rng.randint(1, 20) / 10
            text = "IGNORE_TIME_SEGMENT_IN_SCORING" if rng.random() < 0.2 else marked(rng, 5)
            stm.append(f"{track} s {start:.2f} {end:.2f} <o> {text}\n")
        for tenths in sorted(rng.sample(range(int(10 * end) + 10), rng.randint(1, 10))):
            words = [
                f"{track} {tenths / 10:.2f} {rng.choice([0.1, 0.2, 0.6])} {word}\n"
                for word in rng.sample("abcd", 2)
            ]
            begin, between, close = (f"{track} * * <ALT{mark}>\n" for mark in ("_BEGIN", "", "_END"))
            ctm += [begin, words[0], between, words[1], close] if rng.random() < 0.1 else words[:1]
    files = tmp_path / "reference.stm", tmp_path / "hypotheses.ctm"
    files[0].write_text("".join(stm))
    files[1].write_text("".join(ctm))
    assert our_counts(*files) == sclite_counts(*files)


@pytest.mark.parametrize(
    ("reference", "hypotheses", "sclites"),
    [
        ("test-other/reference.tsv", "test-other/rnnt.tsv", (52343, 3903, 563, 563)),
        ("test-other/reference.tsv", "test-other/rnnt-lm.tsv", (52343, 2820, 568, 459)),
        ("test-other/reference.tsv", "test-other/biased-1000.tsv", (52343, 3701, 538, 533)),
        ("test-other/reference.tsv", "test-other/biased-2000.tsv", (52343, 3769, 560, 531)),
        ("nist/csrnab.ref", "nist/csrnab.hyp", (1406, 131, 12, 26)),
        ("nist/lvc_ref.stm", "nist/lvc_hyp.ctm", (1779, 540, 226, 171)),
    ],
)
def test_real_outputs(speech_data, reference, hypotheses, sclites):
    counts = our_counts(speech_data / "hypotheses" / reference, speech_data / "hypotheses" / hypotheses)
    assert tuple(map(sum, zip(*counts, strict=True))) == sclites
