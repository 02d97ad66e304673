import json

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from support import run_json

MEANINGS = (
    "violin instrument fiddle",
    "postgres database",
    "puppy dog",
    "kiln oven",
    "volcano lava",
)


@pytest.fixture
def make_model(home):
    """A real ONNX model that knows a few synonyms. Every other word means nothing to it."""

    def made(name="model", meanings=MEANINGS):
        words = {word: n for n, line in enumerate(meanings) for word in line.split()}
        table = np.vstack([np.zeros(len(meanings)), np.eye(len(meanings))[list(words.values())]]).astype(np.float32)
        graph = helper.make_graph(
            [helper.make_node("Gather", ["table", "input_ids"], ["tokens"])],
            "synonyms",
            [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, None])],
            [helper.make_tensor_value_info("tokens", TensorProto.FLOAT, [1, None, len(meanings)])],
            [numpy_helper.from_array(table, "table")],
        )
        (folder := home / name).mkdir(exist_ok=True)
        model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
        onnx.save(model, folder / "model.onnx")
        vocabulary = {word: n for n, word in enumerate(["[UNK]", *words])}
        pieces = {"unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 100}
        tokenizer = {
            "version": "1.0",
            "added_tokens": [],
            "normalizer": {"type": "Lowercase"},
            "pre_tokenizer": {"type": "BertPreTokenizer"},
            "model": {"type": "WordPiece", "vocab": vocabulary, **pieces},
        }
        (folder / "tokenizer.json").write_text(json.dumps(tokenizer), encoding="utf-8")
        return folder

    return made


@pytest.fixture
def enable(make_model):
    return lambda *options, **model: run_json("semantic", "enable", str(make_model(**model)), *options)
