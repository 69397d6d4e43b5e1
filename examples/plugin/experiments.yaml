# pip install ./examples/plugin && coordinator submit examples/plugin/experiments.yaml
corpora:
  demo:
    path: ../demo/corpus        # synthetic speech

experiments:
  with-plugin:
    kind: recognition
    corpus: demo
    most_frequent: 10
    split: {folds: 3}
    recogniser: [nearest-mean, word-hmm]
    features: [lpc, mfcc]
    options: {points: [3, 6]}
