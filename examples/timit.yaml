# Knittel (2017), Table 1 and Figure 1, with the paper's settings on the whole of TIMIT (LDC93S1).
# Point `path` at your copy, or link it: ln -s /path/to/TIMIT examples/data/timit
corpora:
  timit:
    path: data/timit
    sa_sentences: true          # the paper sets no sentence aside

experiments:
  common-words:
    kind: gibberish
    corpus: timit
    protocol: paper             # words are split at random, and mixtures are picked on the test set
    test_share: 0.2
    # The paper does not name its gibberish words, so each task takes the two most frequent outside it.
    tasks:
      Top Two: {words: [the, a], states: 6}
      Top Four: {words: [the, a, to, of], states: 15}
      Three Alike: {words: [in, is, it], states: 12}
      Four Different: {words: [the, to, and, he], states: 27}
    mixtures: [5, 15, 25, 35, 45, 55]
    # What the paper leaves to the defaults of hmmlearn and python_speech_features:
    topology: ergodic
    iterations: 10
    features: {kind: mfcc, window: 25ms, step: 10ms, taper: rectangular, coefficients: 13, deltas: 0}
    # engine: hmmlearn          # runs it on those two libraries themselves, far more slowly
