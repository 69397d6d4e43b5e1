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

  # What is the word error rate of a recogniser trained here, on speakers whom it has not heard?
  word-error-rate:
    kind: transcription
    train: {corpus: demo, exclude: {speaker: [f5, m5, f6, m4]}}
    dev: {corpus: demo, include: {speaker: [f5]}}
    test: {corpus: demo, include: {speaker: [m5, f6, m4]}}
    systems:
      trigram: {recogniser: phone-hmm}
      word-loop: {recogniser: phone-hmm, language_model: loop}
