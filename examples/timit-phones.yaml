# Phone error rate on TIMIT (LDC93S1), with its standard sets and without the SA sentences.
# Point `path` at your copy, or link it: ln -s /path/to/TIMIT examples/data/timit
# This file has been run on a sample of 16 speakers in the disc's layout, and not on the whole corpus.
#
# The result is close to a published phone error rate, but it is not the same measure. Papers fold TIMIT's 61
# labels into the 39 classes of Lee and Hon (1989). speechgrid folds them into CMUdict's phones as it reads
# them, and `replace` below then makes Lee and Hon's two other merges. That leaves 37 classes, which differ thus:
#   - Silence is a scored class for Lee and Hon, and takes in pauses and the closures of stops. Here it is not
#     scored, so the reference has fewer phones. A closure with no release counts as its stop.
#   - The flap dx is a class of its own for them. Here it is t.
# Every other label has the same class in both, and both drop the glottal stop q.
corpora:
  timit:
    path: data/timit

experiments:
  phone-error-rate:
    kind: transcription
    units: phones
    replace: {AO: AA, ZH: SH}
    train: {corpus: timit, include: {part: train}}   # 462 speakers, 3,696 sentences
    dev:                                             # the usual 50 speakers, 400 sentences
      corpus: timit
      include:
        speaker: [
          fadg0, faks0, fcal1, fcmh0, fdac1, fdms0, fdrw0, fedw0, fgjd0, fjem0,
          fjmg0, fjsj0, fkms0, fmah0, fmml0, fnmr0, frew0, fsem0, majc0, mbdg0,
          mbns0, mbwm0, mcsh0, mdlf0, mdls0, mdvc0, mers0, mgjf0, mglb0, mgwt0,
          mjar0, mjfc0, mjsw0, mmdb1, mmdm2, mmjr0, mmwh0, mpdf0, mrcs0, mreb0,
          mrjm4, mrjr0, mroa0, mrtk0, mrws1, mtaa0, mtdt0, mteb0, mthc0, mwjg0,
        ]
    test:                                            # the core test set: 24 speakers, 192 sentences
      corpus: timit
      include:
        speaker: [
          mdab0, mwbt0, felc0, mtas1, mwew0, fpas0, mjmp0, mlnt0, fpkt0, mlll0, mtls0, fjlm0,
          mbpm0, mklt0, fnlp0, mcmj0, mjdh0, fmgd0, mgrt0, mnjm0, fdhc0, mjln0, mpam0, fmld0,
        ]
    systems:
      phone-hmm: {recogniser: phone-hmm}             # with a bigram of the training phones
