"""A model's tokens, in the order of its outputs."""

import re
from pathlib import Path

from speechgrid_shared.errors import InputError
from speechgrid_worker.pretrained.files import read_json

MULTILINGUAL_END = 50257  # the id of Whisper's <|endoftext|>; in the English-only models it is one less


def token_list(folder: Path, language: str | None = None) -> list[str]:
    tokenizer = read_json(folder / "tokenizer.json")
    ids = read_json(folder / "vocab.json") or tokenizer.get("model", {}).get("vocab")
    if not ids:
        raise InputError("has no vocab.json or tokenizer.json; save the model's tokenizer beside it", folder)
    if isinstance(ids, list):  # a unigram model lists each token with its score
        ids = {token: number for number, (token, _) in enumerate(ids)}
    first = next(iter(ids.values()))
    if isinstance(first, dict):  # a vocabulary for each language
        ids = ids[language] if language else first

    described = read_json(folder / "tokenizer_config.json").get("added_tokens_decoder", {})
    tokens = {int(number): token["content"] for number, token in described.items()}
    tokens |= {token["id"]: token["content"] for token in tokenizer.get("added_tokens", ())}
    tokens |= {number: token for token, number in read_json(folder / "added_tokens.json").items()}
    tokens |= {number: token for token, number in ids.items()}
    return [tokens.get(number, "") for number in range(max(tokens) + 1)]


def ctc_tokens(folder: Path, language: str | None) -> list[str]:
    """The text of each token: nothing for the blank, and a space wherever a word ends."""
    settings = read_json(folder / "special_tokens_map.json") | read_json(folder / "tokenizer_config.json")

    def special(role: str, default: str) -> str:
        token = settings.get(role) or default
        return token["content"] if isinstance(token, dict) else token

    tokens = token_list(folder, language)
    blank = special("pad_token", "<pad>")
    if blank not in tokens:
        raise InputError(f"has no blank: tokenizer_config.json's pad_token, {blank}, is not a token", folder)
    silent = {blank, "<blank>", special("bos_token", "<s>"), special("eos_token", "</s>")}
    delimiter = special("word_delimiter_token", "|")
    phonemes = "Phoneme" in settings.get("tokenizer_class", "")  # each is then scored as a word

    def text_of(token: str) -> str:
        if token in silent:
            return ""
        if token == delimiter:
            return " "
        text = token.lower() if settings.get("do_lower_case") else token
        return f" {text}" if phonemes else text.replace("▁", " ")  # SentencePiece's mark of a new word

    return [text_of(token) for token in tokens]


def whisper_tokens(folder: Path) -> list[str]:
    tokens = token_list(folder)
    if "<|notimestamps|>" not in tokens:
        raise InputError("lacks Whisper's special tokens; save the model's tokenizer beside it", folder)
    return tokens


def whisper_languages(tokens: list[str]) -> dict[str, int]:
    """The token of each language code. The English-only models take none."""
    if tokens.index("<|endoftext|>") < MULTILINGUAL_END:
        return {}
    numbers = range(tokens.index("<|startoftranscript|>") + 1, tokens.index("<|translate|>"))
    return {tokens[number].strip("<|>"): number for number in numbers}


def language_token(tokens: list[str], language: str) -> int | None:
    """Whisper's token for a code such as `en` or `pt-BR`."""
    code = re.split("[-_]", language.lower())[0]
    languages = whisper_languages(tokens)
    known = sorted(languages) or ["en"]
    if code not in known:
        raise InputError(f"the model knows no language '{language}'; its codes are {', '.join(known)}")
    return languages.get(code)
