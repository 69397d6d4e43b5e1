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
      speakers: [2, 6]
    target:
      corpus: demo
      speakers: target
      adaptation: {small: 15s, large: 45s}   # synthetic speech needs little
      test: 250
    features: wavelet
    recognisers: mwld
    pruning: [none, (R-P)*U, R-P, U*R/P, R/P, random]
