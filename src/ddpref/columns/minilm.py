"""Sentence vectors from all-MiniLM-L6-v2, run on this machine by ONNX Runtime."""

import json
import os
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from ddpref.columns.compiled import Array
from ddpref.errors import InputError, needs_extra
from ddpref.progress import track

_REPOSITORY = "Xenova/all-MiniLM-L6-v2"  # the model's ONNX export
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_WIDTH, _MOST_TOKENS, _BATCH = 384, 256, 32


def embed(texts: pl.Series) -> Array:
    """A vector for each text; NaN for an unknown one."""
    tokenizer, session = _model()
    distinct = texts.drop_nulls().unique().sort().to_list()
    whole = (tokenizer.encode(text).ids for text in distinct)
    tokens = [[*ids[:-1][: _MOST_TOKENS - 1], ids[-1]] for ids in whole]  # the end mark stays
    # Texts of one length go together, so that no padding makes a vector depend on its batch.
    lengths = np.array([len(ids) for ids in tokens])
    groups = [np.flatnonzero(lengths == length) for length in np.unique(lengths)]
    batches = [rows[at : at + _BATCH] for rows in groups for at in range(0, len(rows), _BATCH)]
    vectors = np.full((len(distinct) + 1, _WIDTH), np.nan, np.float32)
    for rows in track(batches, "Reading the text", len(batches)):
        ids = np.array([tokens[row] for row in rows], np.int64)
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        vectors[rows] = session.run(None, inputs)[0].mean(axis=1)
    codes = texts.cast(pl.Enum(distinct)).to_physical().cast(int).fill_null(-1)
    return vectors.take(codes.to_numpy(), axis=0)


@cache
def _model() -> tuple[Any, Any]:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read once, at import
    with needs_extra("text", "The model all-MiniLM-L6-v2"):
        import onnxruntime
        from huggingface_hub import hf_hub_download, try_to_load_from_cache
        from tokenizers import Tokenizer

    def fetch(name: str) -> str:
        if folder := os.environ.get("DDPREF_MODEL_FOLDER"):
            return str((Path(folder) / name).resolve(strict=True))
        # The downloader would contact the hub even for a file that it has.
        cached = try_to_load_from_cache(_REPOSITORY, name, revision=_REVISION)
        if isinstance(cached, str):
            return cached
        return str(hf_hub_download(_REPOSITORY, name, revision=_REVISION))

    try:
        vocabulary, weights = fetch("tokenizer.json"), fetch("onnx/model.onnx")
    except OSError as error:
        raise InputError(
            f"Cannot get {_REPOSITORY} ({error}). Go online once, or set DDPREF_MODEL_FOLDER to a "
            "folder with its tokenizer.json and onnx/model.onnx."
        ) from error
    settings = json.loads(Path(vocabulary).read_bytes()) | {"padding": None, "truncation": None}
    tokenizer: Any = Tokenizer.from_str(json.dumps(settings))
    if hasattr(tokenizer, "compile"):  # from version 1, which transformers does not allow yet
        tokenizer = tokenizer.compile()
    return tokenizer, onnxruntime.InferenceSession(weights, providers=["CPUExecutionProvider"])
