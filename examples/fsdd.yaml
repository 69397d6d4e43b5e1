# Spoken digits: the Free Spoken Digit Dataset (Jakobovski/free-spoken-digit-dataset, CC BY-SA 4.0).
#   git clone https://github.com/Jakobovski/free-spoken-digit-dataset examples/data/fsdd
corpora:
  fsdd:
    path: data/fsdd/recordings
    pattern: "{word}_{speaker}_{take}.wav"

experiments:
  official:                     # the dataset's own test set: each speaker's first five takes
    kind: recognition
    corpus: fsdd
    split:
      test: {take: [0, 1, 2, 3, 4]}

  unseen-speaker:               # three recognisers, with paired tests between them
    kind: recognition
    corpus: fsdd
    split: leave-one-speaker-out
    recogniser: [word-hmm, phone-hmm, dtw]

  model-size:                   # a sweep: each fold picks its size on inner folds
    kind: recognition
    corpus: fsdd
    split: {folds: 3}
    mixtures: [1, 2, 4, 8]
