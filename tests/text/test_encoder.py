import json
import math

import numpy as np
import pytest

from railfault import InputError, settings, text
from railfault.comparison import Comparison, Unsuited
from railfault.text import evaluation
from railfault.text.recommended.encoder import load_encoder
from railfault.text.recommended.head import Head

hub = pytest.importorskip("huggingface_hub")
save_file = pytest.importorskip("safetensors.numpy").save_file

WORDS = [f"{first}{second}" for first in "abcdefghijklmnopqrst" for second in "abcdefghij"]
WIDTH, HEADS, LAYERS = 8, 2, 2


def write_bert(folder, meaning=0):
    """A tiny random BERT. With `meaning`, the odd words of the vocabulary lie that far from the even ones."""
    rng = np.random.default_rng(0)
    shapes = {"word": len(WORDS) + 1, "position": 16, "token_type": 2}
    weights = {f"embeddings.{name}_embeddings.weight": rng.normal(size=(n, WIDTH)) for name, n in shapes.items()}
    weights["embeddings.word_embeddings.weight"][::2, 0] += meaning
    dense = dict.fromkeys(["self.query", "self.key", "self.value", "output.dense"], (WIDTH, WIDTH))
    dense = {f"attention.{name}": shape for name, shape in dense.items()}
    dense |= {"intermediate.dense": (12, WIDTH), "output.dense": (WIDTH, 12)}
    dense |= {"attention.output.LayerNorm": (WIDTH,), "output.LayerNorm": (WIDTH,)}
    parts = {f"encoder.layer.{n}.{name}": shape for n in range(LAYERS) for name, shape in dense.items()}
    for name, shape in (parts | {"embeddings.LayerNorm": (WIDTH,)}).items():
        weights[f"{name}.weight"] = rng.normal(len(shape) == 1, 0.3, shape)
        weights[f"{name}.bias"] = rng.normal(0, 0.3, shape[0])
    save_file({name: value.astype(np.float32) for name, value in weights.items()}, folder / "model.safetensors")
    config = {"model_type": "bert", "hidden_act": "gelu", "hidden_size": WIDTH, "num_attention_heads": HEADS}
    config |= {"num_hidden_layers": LAYERS, "max_position_embeddings": 16, "layer_norm_eps": 1e-12}
    (folder / "config.json").write_text(json.dumps(config))
    model = {"type": "WordLevel", "vocab": {word: n for n, word in enumerate([*WORDS, "[UNK]"])}, "unk_token": "[UNK]"}
    tokenizer = {"version": "1.0", "added_tokens": [], "pre_tokenizer": {"type": "Whitespace"}, "model": model}
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return weights


def textbook_bert(w, ids):
    """A token and a head at a time, with the exact GELU."""

    def dense(name, x):
        return w[f"{name}.weight"] @ x + w[f"{name}.bias"]

    def norm(name, x):
        return (x - x.mean()) / x.std() * w[f"{name}.LayerNorm.weight"] + w[f"{name}.LayerNorm.bias"]

    word, position, kind = (w[f"embeddings.{name}_embeddings.weight"] for name in ("word", "position", "token_type"))
    xs = [norm("embeddings", word[token] + position[place] + kind[0]) for place, token in enumerate(ids)]
    for layer in (f"encoder.layer.{n}." for n in range(LAYERS)):
        q, k, v = ([dense(f"{layer}attention.self.{part}", x) for x in xs] for part in ("query", "key", "value"))
        for i, x in enumerate(xs):
            seen = []
            for head in np.split(np.arange(WIDTH), HEADS):
                shares = [math.exp(q[i][head] @ key[head] / math.sqrt(len(head))) for key in k]
                seen += list(np.average([value[head] for value in v], axis=0, weights=shares))
            x = norm(f"{layer}attention.output", x + dense(f"{layer}attention.output.dense", np.array(seen)))
            hidden = [h * (1 + math.erf(h / math.sqrt(2))) / 2 for h in dense(f"{layer}intermediate.dense", x)]
            xs[i] = norm(f"{layer}output", x + dense(f"{layer}output.dense", np.array(hidden)))
    return np.mean(xs, axis=0)


def test_the_forward_pass_is_the_textbooks(tmp_path):
    weights = write_bert(tmp_path)
    sentences = [[3, 1, 4], [1], [5, 9, 2], list(range(30))]
    found = load_encoder(str(tmp_path)).encode([" ".join(WORDS[n] for n in ids) for ids in sentences])
    np.testing.assert_allclose(found, [textbook_bert(weights, ids[:16]) for ids in sentences], atol=2e-3)


def test_an_encoder_that_knows_synonyms_diagnoses_words_never_seen_and_stores_nothing(tmp_path, monkeypatch):
    write_bert(tmp_path, meaning=30)
    monkeypatch.chdir(tmp_path)
    parity = np.arange(len(WORDS)) % 2
    model = text.recommended_model(encoder=str(tmp_path)).fit(WORDS[:100], parity[:100])
    assert model.score(WORDS[100:], parity[100:]) > 0.95
    assert text.recommended_model().fit(WORDS[:100], parity[:100]).score(WORDS[100:], parity[100:]) == 0.5
    assert len(list(tmp_path.iterdir())) == 3


def test_an_encoder_that_knows_nothing_changes_next_to_nothing(tmp_path):
    write_bert(tmp_path)
    past, new = text.simulate(0), text.simulate(1)
    plain, mixed = (text.recommended_model(encoder=name).fit(past.text, past.label) for name in (None, str(tmp_path)))
    assert np.mean(plain.predict(new.text) == mixed.predict(new.text)) > 0.97


def test_the_head_finds_most_new_records_of_a_rare_cause():
    rng = np.random.default_rng(0)
    centres = rng.normal(0, 0.25, (2, 200))
    y = np.repeat([0, 1], [400, 10])
    head = Head(rng.normal(centres[y]), y, causes=3)
    for cause, centre in enumerate(centres):
        assert np.mean(head.logits(rng.normal(centre, size=(500, 200))).argmax(axis=1) == cause) > 0.7


@pytest.fixture
def no_network(monkeypatch):
    def refuse(*args, **options):
        raise ConnectionError

    monkeypatch.setattr(hub, "snapshot_download", refuse)


def test_a_failed_download_gets_a_plain_message(no_network):
    with pytest.raises(Unsuited, match="some/model is no folder here, and could not be downloaded"):
        evaluation.models(text.load(), settings.resolve("text", model={"recommended": {"encoder": "some/model"}}).model)


def test_an_encoder_that_is_only_tried_is_left_out_with_the_reason(no_network):
    config, records = settings.resolve("text", model={"try_encoder": "some/model"}), text.load()
    comparison = Comparison(evaluation.task(records, config.evaluation, 0))
    comparison.add("tried", *evaluation.models(records, config.model)["recommended, with encoder"])
    assert "could not be downloaded" in comparison.skipped["tried"]


def test_a_damaged_or_incomplete_folder_is_refused(tmp_path):
    write_bert(tmp_path)
    (tmp_path / "model.safetensors").write_bytes(b"half a download")
    with pytest.raises(InputError, match="cannot be read as a BERT"):
        load_encoder(str(tmp_path))
    (tmp_path / "tokenizer.json").unlink()
    with pytest.raises(InputError, match=r"lacks tokenizer\.json"):
        load_encoder(str(tmp_path))
