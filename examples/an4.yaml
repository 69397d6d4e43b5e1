# Spelt letters, digits and a few control words: CMU's AN4 (census) database, in Sphinx's layout.
# Unpack it so that examples/data/an4 holds etc/ and wav/. Take a copy with WAV or SPHERE audio, not raw files.
# This file has been run on a small synthetic corpus in that layout, and not on AN4 itself.
corpora:
  an4:
    path: data/an4              # its dictionary, etc/an4.dic, is found

experiments:
  word-error-rate:
    kind: transcription
    # AN4 has no development set, so the language model's weight is chosen on held-out training speakers.
    train: {corpus: an4, include: {part: train}}
    test: {corpus: an4, include: {part: test}}
    systems:
      trigram: {recogniser: phone-hmm}                           # of the training transcripts
      word-loop: {recogniser: phone-hmm, language_model: loop}   # any word may follow any other
