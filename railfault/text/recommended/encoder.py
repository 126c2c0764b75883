"""A frozen sentence encoder: BERT's forward pass in NumPy, averaged over the tokens. It needs the `encoder` extra."""

import json
from collections import defaultdict
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from railfault import InputError
from railfault.comparison import Unsuited
from railfault.language import tr

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
FILES = ["config.json", "tokenizer.json", "model.safetensors"]
MAX_TOKENS = 96  # of a record; the rest is not read
BATCH_TOKENS = 1000
REMEMBERED = 100_000  # embeddings, kept in memory only, so that a refit does not encode its records again


def fetch_encoder(name: str = MULTILINGUAL, folder: str | Path | None = None) -> Path:
    """Download an encoder from the Hugging Face hub, and return the folder that holds it.

    Parameters
    ----------
    name : str
        The model's name on the hub.
    folder : path or None
        Where to put its files; that folder then serves as `encoder` with no network. None takes the hub's own cache.
    """
    _require_extra()
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    try:
        cached = [try_to_load_from_cache(name, file) for file in FILES]
        if folder is None and all(isinstance(path, str) for path in cached):
            return Path(str(cached[0])).parent
        found = Path(snapshot_download(name, allow_patterns=FILES, local_dir=folder))
    except Exception as error:  # the client passes on the errors of whichever HTTP library it uses
        message = tr(
            "The encoder {name} is no folder here, and could not be downloaded ({cause}). Check its name and the "
            "network, or give model.recommended.encoder a folder that holds it."
        )
        raise Unsuited(message.format(name=name, cause=type(error).__name__)) from error
    _require_files(found, name)
    return found


def _require_extra() -> None:
    if not all(map(find_spec, ["huggingface_hub", "safetensors", "tokenizers"])):
        raise Unsuited(tr('An encoder needs an extra: pip install "railfault[encoder]"'))


def _require_files(folder: Path, name: str) -> None:
    if missing := [file for file in FILES if not (folder / file).is_file()]:
        raise Unsuited(tr("The encoder {name} lacks {files}.").format(name=name, files=", ".join(missing)))


@lru_cache(maxsize=1)
def load_encoder(name: str) -> "Bert":
    """The encoder in a folder, or else the one of that name on the hub."""
    _require_extra()
    folder = Path(name).expanduser()
    if not folder.is_dir():
        from huggingface_hub.utils import disable_progress_bars

        with disable_progress_bars():  # they would end up in the report
            folder = fetch_encoder(name)
    _require_files(folder, name)
    try:
        return Bert(folder)
    except Exception as error:  # safetensors and tokenizers raise plain Exceptions for a damaged file
        message = tr("The encoder {name} cannot be read as a BERT model: {cause}")
        raise InputError(message.format(name=name, cause=error)) from error


class Bert:
    """The BERT model in a folder, as the hub stores it."""

    def __init__(self, folder: Path) -> None:
        from safetensors.numpy import load_file
        from tokenizers import Tokenizer, Truncation

        self.config = json.loads((folder / "config.json").read_text("utf-8"))
        kind = self.config["model_type"], self.config["hidden_act"]
        if kind != ("bert", "gelu"):
            raise ValueError("its type is {}, with {}.".format(*kind))
        stored = load_file(folder / "model.safetensors")
        self.weights = {key.removeprefix("bert."): np.asarray(value, np.float32) for key, value in stored.items()}
        tokenizer = Tokenizer.from_file(folder / "tokenizer.json")
        tokenizer.padding = None
        tokenizer.truncation = Truncation(min(MAX_TOKENS, self.config["max_position_embeddings"]))
        self.tokenizer = tokenizer.compile()
        self._known: dict[tuple[int, ...], np.ndarray] = {}
        self._forward(np.zeros((1, 1), int))  # fails now if a weight is missing

    def tokens(self, text: str) -> tuple[int, ...]:
        """The numbers of a text's first tokens."""
        return tuple(self.tokenizer.encode(text[: 20 * MAX_TOKENS]).ids) or (0,)

    def encode(self, texts: list[str]) -> np.ndarray:
        """An embedding for each text."""
        if len(self._known) > REMEMBERED:
            self._known.clear()
        sequences = [self.tokens(text) for text in texts]
        by_length = defaultdict(list)  # sequences of one length need no padding
        for sequence in dict.fromkeys(sequences):
            if sequence not in self._known:
                by_length[len(sequence)].append(sequence)
        for length, group in by_length.items():
            size = BATCH_TOKENS // length
            for first in range(0, len(group), size):
                batch = group[first : first + size]
                self._known.update(zip(batch, self._forward(np.array(batch))))
        return np.array([self._known[sequence] for sequence in sequences]).reshape(-1, self.config["hidden_size"])

    def _forward(self, tokens: np.ndarray) -> np.ndarray:
        records, length = tokens.shape
        x = self.weights["embeddings.word_embeddings.weight"][tokens]
        x += self.weights["embeddings.position_embeddings.weight"][:length]
        x += self.weights["embeddings.token_type_embeddings.weight"][0]
        x = self._norm("embeddings", x.reshape(records * length, -1))
        for number in range(self.config["num_hidden_layers"]):
            layer = f"encoder.layer.{number}"
            attended = self._attention(f"{layer}.attention.self", x, records)
            x = self._norm(f"{layer}.attention.output", x + self._dense(f"{layer}.attention.output.dense", attended))
            hidden = _gelu(self._dense(f"{layer}.intermediate.dense", x))
            x = self._norm(f"{layer}.output", x + self._dense(f"{layer}.output.dense", hidden))
        return x.reshape(records, length, -1).mean(axis=1)

    def _attention(self, name: str, x: np.ndarray, records: int) -> np.ndarray:
        heads = self.config["num_attention_heads"]
        width = x.shape[1] // heads
        query, key, value = (
            self._dense(f"{name}.{part}", x).reshape(records, -1, heads, width).swapaxes(1, 2)
            for part in ("query", "key", "value")
        )
        scores = query @ key.swapaxes(2, 3) / width**0.5
        shares = np.exp(scores - scores.max(axis=-1, keepdims=True))
        shares /= shares.sum(axis=-1, keepdims=True)
        return (shares @ value).swapaxes(1, 2).reshape(x.shape)

    def _dense(self, name: str, x: np.ndarray) -> np.ndarray:
        return x @ self.weights[f"{name}.weight"].T + self.weights[f"{name}.bias"]

    def _norm(self, name: str, x: np.ndarray) -> np.ndarray:
        x = x - x.mean(axis=1, keepdims=True)
        x /= np.sqrt((x * x).mean(axis=1, keepdims=True) + self.config["layer_norm_eps"])
        return x * self.weights[f"{name}.LayerNorm.weight"] + self.weights[f"{name}.LayerNorm.bias"]


def _gelu(x: np.ndarray) -> np.ndarray:
    """The tanh form of x Φ(x). It is within 0.0005 of the exact one, and several times as fast."""
    return 0.5 * x * (1 + np.tanh(x * (0.7978845608 + 0.0356774081 * x * x)))
