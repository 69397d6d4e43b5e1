# pip install ./examples/pocketsphinx && coordinator submit examples/pocketsphinx/experiments.yaml
corpora:
  demo:
    path: ../demo/corpus        # synthetic speech, which is unlike what PocketSphinx was trained on

experiments:
  pocketsphinx:
    kind: transcription
    test: {corpus: demo, include: {speaker: [m1, f1]}}
    systems:
      three-passes: {recogniser: pocketsphinx}
      one-pass: {recogniser: pocketsphinx, options: {one_pass: true}}
