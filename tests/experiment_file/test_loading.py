import unicodedata
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from speechgrid_coordinator.experiment_file import load
from speechgrid_shared.errors import InputError

CLEAN = """\
corpora:
  mine:
    path: speech
experiments:
  first:
    kind: gibberish
    corpus: mine
    protocol: paper
    test_share: 0.25
    tasks:
      Two: [the, a]
    features:
      window: 12.5ms
    mixtures:
      - 1
      - 2
"""


def with_experiments(text):
    return "corpora: {mine: {path: speech}}\nexperiments:\n" + text


def one(kind, text):
    return with_experiments(f"  e: {{kind: {kind}, corpus: mine, {text}}}\n")


def test_scalars_get_the_types_of_their_settings(read, tmp_path):
    file = read(CLEAN)
    first = file.experiments["first"].settings
    assert (first.test_share, first.mixtures, first.features.window) == (0.25, [1, 2], 0.0125)
    assert file.corpora["mine"].path == tmp_path.resolve() / "speech"


def test_words_stay_text(read):
    words = ["no", "on", "null", "007", "1e3", "~", "2020-01-01", "1,5"]
    file = read(one("gibberish", "tasks: {no: [no, on, null, 007, 1e3, ~, 2020-01-01, '1,5'], 007: null}"))
    tasks = file.experiments["e"].settings.tasks
    assert {name: task.words for name, task in tasks.items()} == {"no": words, "007": ["null"]}


def test_an_empty_or_null_setting_takes_its_default(read):
    given = read(one("recognition", "states: , dictionary: null, seed: ~, silence: no")).experiments["e"]
    assert given == read(one("recognition", "silence: [False]")).experiments["e"]


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "  \n\t\n\n"),
        CLEAN.replace("  ", "\t").replace(": ", ":\t"),
        CLEAN.replace(" ", "\xa0").replace("-\xa0", "- ").replace(",\xa0", ", "),
        CLEAN.replace(".", ","),
        CLEAN.replace("0.25", "25%"),
        CLEAN.replace("test_share", "Test-Share").replace("paper", "PAPER").replace("corpora", "Corpora"),
        CLEAN.replace("kind: gibberish", "KIND: Gibberish").replace("corpus: mine", "corpus: Mine"),
        f"---\n{CLEAN}---\n",
    ],
    ids=range(12),
)
def test_a_file_as_people_save_it_means_the_same(read, saved):
    assert read(saved).experiments == read(CLEAN).experiments


def test_a_dict_means_the_same_as_a_file(read, tmp_path, monkeypatch):
    expected = read(one("recognition", "split: {test: {take: [0, 1]}}, silence: no")).experiments
    monkeypatch.chdir(tmp_path)
    block = {"kind": "recognition", "corpus": "mine", "split": {"test": {"take": range(2)}}}
    source = {"corpora": {"mine": {"path": "speech"}}, "experiments": {"e": block | {"silence": False}}}
    assert load(source).experiments == expected


def test_a_block_can_be_merged_into_another(read):
    file = read(CLEAN.replace("first:", "first: &first") + "  second: {<<: *first, Mixtures: 3}\n")
    first, second = (experiment.settings for experiment in file.experiments.values())
    assert second == first.model_copy(update={"mixtures": [3]})


def test_every_fault_is_named_at_once_with_its_line_and_the_nearest_name(refusal):
    faulty = (
        CLEAN.replace("speech", "speach")
        .replace("protocol: paper", "protocol: papper")
        .replace("tasks", "taks")
        .replace("12.5ms", "25")
        .replace("- 2", "- two")
    )
    faulty += "  second: {kind: recogniton}\n  third: {kind: recognition, corpus: mien}\n  First: {}\n"
    assert refusal(faulty).splitlines() == [
        "e.yaml:3: corpora.mine.path: speach does not exist; did you mean 'speech'?",
        "e.yaml:8: experiments.first.protocol: unknown choice 'papper'; did you mean 'paper'?",
        "e.yaml:10: experiments.first.taks: unknown key 'taks'; did you mean 'tasks'?",
        "e.yaml:13: experiments.first.features.window: must be at most 0.5, not 25",
        "e.yaml:16: experiments.first.mixtures: expected a whole number, not 'two'",
        "e.yaml:17: experiments.second.kind: unknown kind 'recogniton'; did you mean 'recognition'?",
        "e.yaml:18: experiments.third.corpus: unknown corpus 'mien'; did you mean 'mine'?",
        "e.yaml:19: 'First' is given twice; 'first' is on line 5",
    ]


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        (CLEAN.replace("[the, a]", "[the, a"), 11, "not valid YAML"),
        (CLEAN.replace("paper", '"paper'), 8, "quoted"),
        (CLEAN.replace("    protocol", "      protocol"), 8, "indentation"),
        (CLEAN.replace("    protocol", "\tprotocol"), 8, "tab"),
        (CLEAN.replace("speech", "speech\n    pattern: {word}_{take}.wav"), 4, "quotes"),
        (CLEAN.replace("speech", "!!python/name:os.system"), 3, "tags"),
        (CLEAN.replace("paper", "pa\0per"), 8, "U+0000"),
        (CLEAN.replace("the", "thé").encode("latin-1"), 11, "UTF-8"),
        (CLEAN.replace("paper", "paper\n    protocol: speakers"), 9, "twice"),
        (CLEAN.replace("paper", "*paper"), 8, "&paper"),
        (CLEAN.replace("12.5ms", "1,250ms"), 13, "comma"),
        (CLEAN.replace("0.25", "nan"), 9, "finite"),
        (CLEAN.replace("- 2", "- 2, 3"), 16, "[1, 2]"),
        (CLEAN.replace("    corpus: mine\n", ""), 5, "'corpus' is missing"),
        (CLEAN + "---\n" + CLEAN, 18, "second"),
        (one("gibberish", "tasks: {a: b}, variance_floor: 0,1"), 3, "0.5 and not 0,5"),
        ("just words", 1, "'corpora' and 'experiments'"),
    ],
    ids=lambda value: value if isinstance(value, int) else "",
)
def test_a_broken_file_is_refused_with_its_cause(refusal, content, line, cause):
    message = refusal(content)
    assert message.startswith(f"e.yaml:{line}: ")
    assert cause in message


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.yaml: cannot be read: No such file"):
        load(tmp_path / "absent.yaml")


def test_only_what_is_chosen_has_to_be_on_this_machine(read, refusal):
    text = CLEAN.replace("corpora:", "corpora:\n  away: {path: absent}")
    text += "  second: {kind: recognition, corpus: away, dictionary: absent.txt}\n"
    file = read(text, ["FIRST"])
    assert (list(file.experiments), list(file.corpora)) == (["first"], ["mine"])
    assert "absent does not exist" in refusal(text)
    assert refusal(text, ["frist"]) == "e.yaml: unknown experiment 'frist'; did you mean 'first'?"


@pytest.mark.parametrize(
    "name", ["..", "../x", "/x", r"a\\b", ".", "Report.html", "", " a", r"a\0", r"a\nb", "ą" * 101]
)
def test_a_name_cannot_leave_the_output_folder(refusal, name):
    assert "name is a folder's" in refusal(CLEAN.replace("first", f'"{name}"'))


def test_names_cannot_collide_on_a_disk(tmp_path):
    block = {"kind": "recognition", "corpus": "mine"}
    names = ["Café", unicodedata.normalize("NFD", "café")]
    with pytest.raises(InputError, match="take this name for 'Café'"):
        load({"corpora": {"mine": {"path": tmp_path}}, "experiments": dict.fromkeys(names, block)})


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(15))
TWENTY = list(range(1, 21))


@pytest.mark.parametrize(
    ("content", "limit"),
    [
        (CLEAN + "#" * 300_000, "256 KiB"),
        ("a: " + "[" * 100_000, "20 deep"),
        (LAUGHS, "20,000 values"),
        ("a: &a x\nb: [" + "*a, " * 600 + "]", "500 aliases"),
        (one("recognition", "features: {" + "".join(f"k{n}: {TWENTY}, " for n in range(30)) + "}"), "256"),
        (
            one("gibberish", f"tasks: {{a: b}}, mixtures: {[*range(1, 400)]}, seeds: {[*range(400)]}"),
            "100,000",
        ),
    ],
    ids=["size", "depth", "values", "aliases", "front ends", "grid"],
)
def test_limits(refusal, content, limit):
    assert limit in refusal(content)


PIECES = [
    *"[]{}:,-?&*!|>'\"#%\t\n\r \0\\é0",
    "<<: ",
    "&a ",
    "*a",
    "---\n",
    "null",
    "~x",
    "1e999",
    r'"\ud800"',
]
edits = st.lists(
    st.tuples(st.integers(0, len(CLEAN)), st.integers(0, 8), st.sampled_from(PIECES)), max_size=4
)


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(edits)
def test_a_damaged_file_raises_only_our_own_error(read, edits):
    text = CLEAN
    for at, removed, piece in edits:
        text = text[:at] + piece + text[at + removed :]
    with suppress(InputError):
        assert read(text).experiments


KEYS = [
    "kind",
    "corpus",
    "features",
    "split",
    "test",
    "tasks",
    "words",
    "support",
    "target",
    "speakers",
    "adaptation",
    "share",
    "window",
]
values = st.recursive(
    st.none() | st.sampled_from(["mine", "1", "-1", "0,5", "20min", "mfcc", "²", "\0", "~no", "x" * 300]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=200)
@given(
    st.sampled_from(["gibberish", "recognition", "training-data"]),
    st.dictionaries(st.sampled_from(KEYS), values),
)
def test_settings_of_any_shape_raise_only_our_own_error(kind, block):
    with suppress(InputError):
        file = load({"corpora": {"mine": {"path": "."}}, "experiments": {"e": block | {"kind": kind}}})
        assert file.experiments["e"].corpora == ["mine"]
