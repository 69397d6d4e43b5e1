# A first run on the demo corpus, whose speech is synthetic. `coordinator init FOLDER` writes a file for yours.
corpora:
  demo:
    path: examples/demo/corpus

experiments:
  # Knittel: does a model of a few common words tell them from other words?
  common-words:
    kind: gibberish
    corpus: demo
    tasks:
      Top Two: [the, a]
      Top Four: {most_frequent: 4}
      Three Alike: [in, is, it]
      Four Different: [the, to, and, he]
    mixtures: [1, 2, 5, 15]

  # Gałka et al.: whose speech should train a recogniser for one speaker?
  training-data:
    kind: training-data
    support:
      corpus: demo
      speakers: [3, 11]
    target:
      corpus: demo
      speakers: target
      adaptation: {small: 1min, large: 2.5min}
      test: 120
    features: wavelet
    recognisers: dtw
    pruning: [none, (R-P)*U, R-P, U*R/P, R/P, random]
