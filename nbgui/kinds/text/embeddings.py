"""Word meanings: a Gaussian likelihood of a text's static embedding, which is linear in its tokens."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array
lazy import tokenizers
lazy from safetensors import safe_open

from nbgui.bayes.model import Array
from nbgui.bayes.multinomial import SparseMatrix
from nbgui.errors import InputError
from nbgui.kinds.text.counting import stack_rows
from nbgui.kinds.text.embedding_files import MODEL_FILES, TOKENIZER_FILE, VECTORS_FILE, download_model
from nbgui.kinds.text.posts import is_generic_token
from nbgui.kinds.text.subword_block import SubwordBlock, SubwordFeatures
from nbgui.progress import Progress, make_batch_slices, map_in_parallel

VECTOR_TENSOR_NAMES = ("embeddings", "embedding.weight")  # as Model2Vec and Sentence Transformers write them
UNKNOWN_TOKENS = ("[UNK]", "<unk>")
MAX_WORD_LENGTH = 40  # A longer token is usually an identifier, whose many parts would dominate its text.
WORD_BATCH_SIZE, TEXT_BATCH_SIZE = 5000, 1000
FULL_COVERAGE = 0.8  # English prose has about this many words per token in an English model.


@dataclass(frozen=True, eq=False)
class EmbeddingFeatures(SubwordFeatures):
    """A text's embedding is `values` @ `word_tokens` @ the token vectors, and has a length of 1 or 0."""

    word_tokens: SparseMatrix  # words × tokens


class EmbeddedTexts(NamedTuple):
    vectors: Array  # texts × dimensions
    coverage: float  # from 0 to 1: how well the model's tokens fit the language of the texts


@dataclass(frozen=True, eq=False)
class TokenEmbeddings:
    """A tokenizer and its tokens' vectors, quantized to 8 bits so that a saved model can hold them."""

    tokenizer_json: str
    quantized_vectors: Array  # tokens × dimensions
    scales: Array  # one per token

    @cached_property
    def vectors(self) -> Array:
        return self.quantized_vectors * self.scales.astype(np.float32)[:, None]

    @cached_property
    def _tokenizer(self) -> Any:
        return tokenizers.Tokenizer.from_str(self.tokenizer_json).compile()

    def validate_state(self) -> None:
        if (token_count := max(self._tokenizer.get_vocab().values()) + 1) > len(self.scales):
            raise ValueError(f"the tokenizer has {token_count} tokens, and there are {len(self.scales)} vectors")

    def _split_words(self, words: Sequence[str]) -> SparseMatrix:
        """Return the counts of the known tokens of `words`, as words × tokens."""
        words = ["" if len(word) > MAX_WORD_LENGTH or is_generic_token(word) else word for word in words]
        encodings = self._tokenizer.encode_batch(words, add_special_tokens=False, padding=None, truncation=None)
        id_lists = [encoding.ids for encoding in encodings]
        token_ids = np.fromiter(chain.from_iterable(id_lists), np.int32)
        unknown_ids = [index for index in map(self._tokenizer.token_to_id, UNKNOWN_TOKENS) if index is not None]
        is_known = np.isin(token_ids, unknown_ids, invert=True).astype(np.float32)
        entries = is_known, token_ids, np.cumsum([0, *map(len, id_lists)], dtype=np.int32)
        word_tokens = csr_array(entries, shape=(len(words), len(self.scales)))
        word_tokens.eliminate_zeros()
        return word_tokens

    def _embed_counts(
        self, counts: SparseMatrix, words: Sequence[str], progress: Progress
    ) -> tuple[EmbeddingFeatures, Array]:
        """Return the features and the embeddings of `counts` (texts × `words`), with tf = 1 + ln(count)."""
        word_batches = [words[batch] for batch in make_batch_slices(len(words), WORD_BATCH_SIZE)]
        word_tokens = stack_rows(map_in_parallel(self._split_words, word_batches, progress, "Embedding", serial=True))
        entries = 1 + np.log(counts.data, dtype=np.float32), counts.indices, counts.indptr
        values, token_vectors = csr_array(entries, shape=counts.shape), self.vectors
        vectors = np.empty((counts.shape[0], token_vectors.shape[1]), np.float32)

        def embed_batch(rows: slice) -> Array:
            sums = values[rows] @ word_tokens @ token_vectors
            norms = np.linalg.norm(sums, axis=1)
            factors: Array = np.divide(1, norms, out=np.zeros_like(norms), where=norms > 0)
            vectors[rows] = sums * factors[:, None]
            return factors

        batches = make_batch_slices(len(vectors), TEXT_BATCH_SIZE)
        factors = np.concatenate(map_in_parallel(embed_batch, batches, progress, "Embedding"))
        values.data = values.data * np.repeat(factors.astype(float), np.diff(counts.indptr))
        return EmbeddingFeatures(values, word_tokens), vectors

    def encode(self, counts: SparseMatrix, words: Sequence[str], progress: Progress) -> EmbeddingFeatures:
        return self._embed_counts(counts, words, progress)[0]

    def embed_texts(self, counts: SparseMatrix, words: Sequence[str], progress: Progress) -> EmbeddedTexts:
        features, vectors = self._embed_counts(counts, words, progress)
        # In another language, a word has no token or is spelled out, and its vector is mostly noise.
        token_counts = np.diff(features.word_tokens.indptr)
        word_coverages = (token_counts > 0) / np.maximum(token_counts, 1)
        frequencies = counts.sum(axis=0) * np.fromiter(map(str.isalpha, words), bool, len(words))
        coverage = float(frequencies @ word_coverages / max(frequencies.sum(), 1))
        return EmbeddedTexts(vectors, float(np.clip(coverage / FULL_COVERAGE, 0.1, 1)) ** 2)


@dataclass(frozen=True, eq=False)
class EmbeddingBlock(SubwordBlock[EmbeddingFeatures]):
    """Gaussians with a shared covariance. The quadratic term is equal in all classes, and is omitted."""

    embeddings: TokenEmbeddings
    coefficients: Array  # dimensions × classes
    offsets: Array  # one per class

    @property
    def intercept(self) -> Array:
        return self.offsets

    def validate_state(self) -> None:
        self.embeddings.validate_state()
        if (dimension_count := self.embeddings.quantized_vectors.shape[1]) != len(self.coefficients):
            raise ValueError(f"coefficients has {len(self.coefficients)} rows, expected {dimension_count}")

    @cached_property
    def _token_scores(self) -> Array:
        return (self.embeddings.vectors @ self.coefficients.astype(np.float32)).astype(float)

    def encode(self, counts: SparseMatrix, words: Sequence[str], variant: str, progress: Progress) -> EmbeddingFeatures:
        return self.embeddings.encode(counts, words, progress)

    def score_words(self, features: EmbeddingFeatures, word_ids: Array) -> Array:
        return features.word_tokens[word_ids] @ self._token_scores


def load_embeddings(name: str, progress: Progress) -> TokenEmbeddings:
    """Load the model `name`, a directory or a name on Hugging Face, which is downloaded unless it is cached."""
    directory = download_model(name, progress)
    try:
        return _read_embeddings(directory, tuple((directory / file).stat().st_mtime_ns for file in MODEL_FILES))
    except Exception as error:  # The libraries raise plain exceptions for a damaged file.
        raise InputError(f"is not a static embedding model, or is a damaged one ({error})", name) from error


@lru_cache(1)
def _read_embeddings(directory: Path, modification_times: tuple[int, ...]) -> TokenEmbeddings:
    """Read a model. The window retrains after each label, so it is cached until `modification_times` change."""
    with safe_open(directory / VECTORS_FILE, "numpy") as file:
        tensor_names = file.keys()
        if not (names := [name for name in VECTOR_TENSOR_NAMES if name in tensor_names]):
            raise ValueError(f"{VECTORS_FILE} has no tensor named {' or '.join(VECTOR_TENSOR_NAMES)}")
        vectors = file.get_tensor(names[0]).astype(np.float32)
        if "mapping" in tensor_names:  # Model2Vec may share vectors among tokens, and weight each token.
            vectors = vectors[file.get_tensor("mapping")]
        if "weights" in tensor_names:
            vectors *= file.get_tensor("weights")[:, None]
    if vectors.ndim != 2 or not np.isfinite(vectors).all():
        raise ValueError(f"{names[0]} must be a matrix of finite numbers")
    scales = np.maximum(np.abs(vectors).max(axis=1) / 127, 1e-20)
    tokenizer_json = (directory / TOKENIZER_FILE).read_text(encoding="utf-8")
    embeddings = TokenEmbeddings(tokenizer_json, np.rint(vectors / scales[:, None]).astype(np.int8), scales)
    embeddings.validate_state()
    return embeddings
