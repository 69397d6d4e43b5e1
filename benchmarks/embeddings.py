"""wav2vec2's frames in place of MFCC, for digits and for running speech. Takes a quarter of an hour."""

from benchmarks.experiments import continuous, digits, submit
from benchmarks.measure import show

FEATURES = {"kind": "embedding", "model": "facebook/wav2vec2-base-960h"}


def main():
    content = digits("leave-one-speaker-out")
    features = FEATURES | {"layer": 5, "normalise": "none"}
    content["experiments"]["digits"] |= {"features": features, "fmllr": False, "self_training": False}
    accuracy = submit(content).tables["table"].set_index("fold").accuracy["all"]
    show("digits of an unseen speaker with no adaptation, in %", 100 * accuracy, least=96)

    wer = submit(continuous(features=FEATURES | {"layer": 8})).tables["table"].wer.item()
    show("word error rate of running speech, in %", 100 * wer, most=13.2)
