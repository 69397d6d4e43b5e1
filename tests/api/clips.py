import soundfile


def clips_of(words, demo_corpus):
    """The samples of each row of a table of scored words."""
    files = {
        name: soundfile.read(next(demo_corpus.glob(f"*/{name}.ogg")))[0] for name in set(words.recording)
    }
    return [files[w.recording][round(w.start * 16000) : round(w.end * 16000)] for w in words.itertuples()]
