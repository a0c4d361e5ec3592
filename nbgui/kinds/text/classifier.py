"""The text classifier: a block of unigrams and bigrams and, for `auto`, ones of character n-grams and embeddings."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from nbgui.bayes.decision import find_runner_up
from nbgui.bayes.discriminant import SparseGaussian
from nbgui.bayes.model import Array
from nbgui.bayes.multinomial import Multinomial, SparseBernoulli, SparseMatrix
from nbgui.formatting import format_count, format_list
from nbgui.io.sheet import StringArray
from nbgui.kinds.text.char_ngrams import CharNgramBlock
from nbgui.kinds.text.counting import stack_rows
from nbgui.kinds.text.embeddings import EmbeddingBlock, EmbeddingFeatures
from nbgui.kinds.text.features import TextFeatures, find_top_words
from nbgui.kinds.text.subword_block import SubwordBlock
from nbgui.kinds.text.texts import Texts
from nbgui.kinds.text.token_rules import TokenRules
from nbgui.kinds.text.tokenizer import TokenBatch
from nbgui.kinds.text.vocabulary import FeatureCounter, Vocabulary
from nbgui.kinds.text.weighting import Calibration, apply_feature_weights, compute_term_values
from nbgui.pipeline.classifier import ZERO_LIKELIHOOD_NOTE, Classifier
from nbgui.pipeline.explanation import Explanation
from nbgui.pipeline.factors import MAX_FACTOR_COUNT, CountEstimate, Factor, Factorization, select_top_terms
from nbgui.progress import Progress, ignore_progress, map_in_parallel

ABSENT_WORDS_TERM = "(absent words)"
VARIANT_TITLES = {
    "set": "set of words (binary multinomial)",
    "bag": "bag of words (multinomial)",
    "bernoulli": "Bernoulli",
    "complement": "complement with TF-IDF",
}


class TokenHighlight(NamedTuple):
    start: int
    end: int
    contribution: float  # to the log-odds, of this occurrence
    is_in_vocabulary: bool


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TextClassifier(Classifier[Texts, TextFeatures]):
    kind_name = "text"
    term_name = "words"

    variant: str
    ngrams: int
    vocabulary: Vocabulary
    idf: Array | None = None
    feature_weights: Array | None = None  # The word block has counts only for the features with a nonzero weight.
    calibration: Calibration = field(default_factory=Calibration)
    text_column_names: tuple[str, ...] = ()
    normalizes_posts: bool = False
    keyword_counts: SparseMatrix | None = None  # the pseudo-counts that the word block includes, vocabulary × classes
    unlabeled_row_count: int = 0  # of the rows that EM used

    @property
    def description(self) -> str:
        sentences, options = [self._describe_word_model()], self.options
        if self.embedding_block:
            sentences.append(f"Word meanings are from {options.embeddings}.")
        elif options.embeddings:
            sentences.append("Only the auto model uses word meanings.")
        for name, words in options.keywords:
            sentences.append(f"Keywords of {name}: {format_list(words, 5)}.")
        if options.stop_words:
            sentences.append(f"Stop words: {format_list(options.stop_words, 5)}.")
        return " ".join(sentences)

    def _describe_word_model(self) -> str:
        feature_count = len(self.selected_features)
        features = "words and pairs" if self.vocabulary.unigram_count < len(self.vocabulary) else "words"
        if isinstance(self.word_block, SparseGaussian):
            rows = format_count(self.unlabeled_row_count, "unlabelled row")
            return f"Class means of TF-IDF on {feature_count:,} {features}, refined by EM on {rows}."
        if feature_count < len(self.vocabulary):
            features = f"the {feature_count:,} most informative {features}"
        else:
            features = f"all {feature_count:,} {features}"
            features += "" if self.feature_weights is None else ", each weighted by how informative it is"
        summary = f"{VARIANT_TITLES[self.variant]} on {features}, λ = {self.word_block.alpha:g}"
        summary += "" if self.options.punctuation else ", without punctuation"
        if self.char_ngram_block:
            summary += ", and added character n-grams"
        if self.model_name == "auto":
            return f"Cross-validation chose {summary}."
        return f"{summary[0].upper()}{summary[1:]}."

    @property
    def word_block(self) -> Multinomial:
        block = self.naive_bayes.blocks[0]
        assert isinstance(block, Multinomial)
        return block

    @property
    def char_ngram_block(self) -> CharNgramBlock | None:
        return next((block for block in self.naive_bayes.blocks if isinstance(block, CharNgramBlock)), None)

    @property
    def embedding_block(self) -> EmbeddingBlock | None:
        return next((block for block in self.naive_bayes.blocks if isinstance(block, EmbeddingBlock)), None)

    @property
    def subword_blocks(self) -> list[SubwordBlock[Any]]:
        """The blocks after the word block."""
        return [block for block in self.naive_bayes.blocks if isinstance(block, SubwordBlock)]

    @cached_property
    def token_rules(self) -> TokenRules:
        options = self.options
        return TokenRules(self.vocabulary.is_spaced, options.punctuation, self.normalizes_posts, options.stop_words)

    @cached_property
    def selected_features(self) -> Array:
        """The vocabulary index of each feature of the word block."""
        return np.arange(len(self.vocabulary)) if self.feature_weights is None else np.flatnonzero(self.feature_weights)

    def encode(self, examples: Texts, progress: Progress = ignore_progress) -> TextFeatures:
        vocabulary = self.vocabulary
        tokens = self.token_rules.tokenize_posts(examples, progress)
        counter, blocks = FeatureCounter(vocabulary, tokens.words), self.subword_blocks

        def encode_batch(batch: TokenBatch) -> tuple[SparseMatrix, Array, SparseMatrix | None]:
            counts, word_counts = counter(batch)
            return self._compute_values(counts), np.diff(counts.indptr) > 0, word_counts if blocks else None

        batches = map_in_parallel(encode_batch, tokens.batches, progress, "Counting words")
        values, known_masks, word_counts = zip(*batches, strict=True)
        subwords = [block.encode(stack_rows(word_counts), tokens.words, self.variant, progress) for block in blocks]
        has_known_word = np.concatenate(known_masks)
        if subwords and isinstance(subwords[-1], EmbeddingFeatures):
            has_known_word |= subwords[-1].values.sum(axis=1) > 0
        unknown_terms = len(vocabulary) + np.arange(len(tokens.words))
        return TextFeatures(
            values=stack_rows(values),
            feature_terms=self.selected_features,
            subwords=subwords,
            words=tokens.words,
            word_terms=np.where(counter.word_features >= 0, counter.word_features, unknown_terms),
            has_known_word=has_known_word,
            vocabulary=vocabulary,
            stop_words=tokens.stop_words,
        )

    def _compute_values(self, counts: SparseMatrix) -> SparseMatrix:
        """Convert `counts` (texts × vocabulary) to weighted term values (texts × selected features)."""
        values = apply_feature_weights(compute_term_values(counts, self.variant, self.idf), self.feature_weights)
        if len(self.selected_features) == len(self.vocabulary):
            return values
        entries = values.data, np.searchsorted(self.selected_features, values.indices), values.indptr
        return csr_array(entries, shape=(values.shape[0], len(self.selected_features)))

    def compute_joint_log_likelihood(self, features: TextFeatures, progress: Progress = ignore_progress) -> Array:
        def score_batch(rows: slice) -> Array:
            return self.naive_bayes.compute_joint_log_likelihood(features.get_block_features(rows))

        batches = features.split_batches(len(self.classes))
        joint = np.vstack(map_in_parallel(score_batch, batches, progress, "Classifying"))
        if self.calibration != Calibration():
            joint *= self.calibration.compute_scale_factors(joint, features.values.sum(axis=1))
        joint[~features.has_known_word] = -np.inf
        return joint

    def compute_terms(self, features: TextFeatures, class_indices: list[int]) -> tuple[Sequence[str], Array]:
        """Return the terms' names and scores; a word's score includes those of its character n-grams and embedding."""
        all_classes = list(range(len(self.classes)))  # The calibration depends on every class's score.
        terms = self.selected_features[features.values.indices]
        scores, absent = np.split(self.naive_bayes.compute_terms(0, features.values, all_classes), [len(terms)])
        intercept = self.naive_bayes.log_prior
        if isinstance(self.word_block, SparseGaussian):
            intercept = intercept + self.naive_bayes.get_block_weight(0) * self.word_block.intercept
        for index, (block, subwords) in enumerate(zip(self.subword_blocks, features.subwords, strict=True), 1):
            subword_scores = self.naive_bayes.compute_terms(index, subwords, all_classes)
            is_nonzero = subword_scores.any(axis=1)
            terms = np.concatenate([terms, features.word_terms[subwords.values.indices[is_nonzero]]])
            scores = np.vstack([scores, subword_scores[is_nonzero]])
            intercept = intercept + self.naive_bayes.get_block_weight(index) * block.intercept
        terms, inverse = np.unique(terms, return_inverse=True)
        totals = np.zeros((len(terms), len(all_classes)))
        np.add.at(totals, inverse, scores)
        rows = np.vstack([intercept, totals, absent])
        scale = self.calibration.compute_scale_factors(rows.sum(axis=0, keepdims=True), features.values.sum(axis=1))
        return [*features.get_term_names(terms), *[ABSENT_WORDS_TERM] * len(absent)], scale * rows[:, class_indices]

    def build_notes(self, features: TextFeatures, joint: Array) -> list[str]:
        notes = self._build_evidence_notes(features, joint)
        if self.keyword_counts is not None:
            columns = np.sort(self.selected_features[features.values.indices])
            entries = self.keyword_counts[columns].tocoo()
            keywords = [
                f"{name} (+{count:,.0f} in {self.classes[class_index]})"
                for name, count, class_index in zip(
                    self.vocabulary.get_feature_names(columns[entries.row]), entries.data, entries.col, strict=True
                )
            ]
            notes += [f"Keywords, with their pseudo-counts: {format_list(keywords)}."] if keywords else []
        if features.stop_words:
            notes.append(f"Ignored as stop words: {format_list(features.stop_words)}.")
        return notes

    def _build_evidence_notes(self, features: TextFeatures, joint: Array) -> list[str]:
        if not features.has_known_word[0]:
            words = "the other words" if features.stop_words else "these words"
            return [f"No prediction: none of {words} was seen in training."]
        if np.isneginf(joint).all():
            return [ZERO_LIKELIHOOD_NOTE]
        if features.values.nnz or self.embedding_block:
            return []
        sources = (
            "their character n-grams and the prior contribute" if self.char_ngram_block else "the prior contributes"
        )
        return [f"None of these words is among the most informative, so only {sources}."]

    def build_output_columns(
        self, features: TextFeatures, joint: Array, y_pred: Array, progress: Progress
    ) -> dict[str, StringArray]:
        return {"words": find_top_words(self.naive_bayes, features, y_pred, find_runner_up(joint, y_pred), progress)}

    def split_tokens(self, text: str) -> tuple[list[tuple[int, int]], list[str]]:
        """Return the (start, end) and the normalized form of each token of `text`."""
        return self.token_rules.split_tokens(text)

    def compute_highlights(self, text: str, explanation: Explanation) -> list[TokenHighlight]:
        """Attribute the contributions to tokens, equally among occurrences and between the two words of a bigram."""
        spans, words = self.split_tokens(text)
        contributions = explanation.contributions
        unigrams, bigrams = self.vocabulary.find_token_features(words)
        columns, inverse, occurrence_counts = np.unique(bigrams, return_inverse=True, return_counts=True)
        totals = np.zeros(len(columns))
        bigram_names = self.vocabulary.get_feature_names(columns[columns >= 0])
        totals[columns >= 0] = [contributions.get(name, 0.0) for name in bigram_names]
        halves = (totals / occurrence_counts / 2)[inverse]
        word_counts = Counter(words)
        token_scores = np.array([contributions.get(word, 0.0) / word_counts[word] for word in words], float)
        with np.errstate(invalid="ignore"):
            token_scores[:-1] += halves
            token_scores[1:] += halves
        token_scores = np.nan_to_num(token_scores, posinf=np.inf, neginf=-np.inf)
        rows = zip(spans, token_scores.tolist(), unigrams.tolist(), strict=True)
        return [TokenHighlight(*span, score, column >= 0) for span, score, column in rows]

    def compute_factors(self, features: TextFeatures, class_indices: list[int]) -> Factorization | None:
        if self.model_name in ("auto", "complement"):
            return None
        values = features.values
        word_terms = zip(features.words, features.word_terms, strict=True)
        unknown = [word for word, term in word_terms if term >= len(self.selected_features)]
        notes = (f"Dropped, since training never saw them: {format_list(unknown)}.",) if unknown else ()
        exponents = dict(zip(values.indices.tolist(), map(int, values.data.tolist()), strict=True))
        is_bernoulli = isinstance(self.word_block, SparseBernoulli)
        factor_count = len(self.selected_features) if is_bernoulli else len(exponents)

        def build_factors(columns: list[int]) -> list[Factor]:
            return [self._build_factor(column, exponents.get(column, 0), class_indices) for column in columns]

        if factor_count <= MAX_FACTOR_COUNT and values.sum() <= MAX_FACTOR_COUNT:
            absent = [column for column in range(factor_count) if column not in exponents] if is_bernoulli else []
            # Unigrams in the order of the text, as in textbooks, and then bigrams.
            unigrams = [term for term in features.word_terms.tolist() if term in exponents]
            return Factorization(build_factors([*dict.fromkeys([*unigrams, *exponents]), *absent]), notes=notes)
        terms, absent_terms = np.split(self.naive_bayes.compute_terms(0, values, class_indices), [values.nnz])
        entries, log_remainder = select_top_terms(terms, class_indices)
        log_remainder = {
            class_index: log_remainder[class_index] + float(absent_terms[:, position].sum())
            for position, class_index in enumerate(class_indices)
        }
        factors = build_factors([int(values.indices[entry]) for entry in entries])
        return Factorization(factors, log_remainder, format_count(factor_count - len(factors), "other word"), notes)

    def _build_factor(self, column: int, exponent: int, class_indices: list[int]) -> Factor:
        """Return the factor of the feature `column`. An `exponent` of 0 means that the word is absent."""
        block, smoothing = self.word_block, self.options.exact_smoothing
        (counts,) = block.get_dense_counts(slice(column, column + 1))
        by_class = {}
        for index in class_indices:
            count = int(counts[index])
            if isinstance(block, SparseBernoulli):
                total = int(block.class_sizes[index])
                count = count if exponent else total - count
                by_class[index] = CountEstimate(index, column, int(exponent > 0), count, total, 2, smoothing, "text")
            else:
                total, word_count = int(block.class_totals[index]), len(self.selected_features)
                by_class[index] = CountEstimate(index, column, 1, count, total, word_count, smoothing, "word")
        (name,) = self.vocabulary.get_feature_names(np.array([column]))
        return Factor(name if exponent else f"no {name}", None, dict(by_class), max(exponent, 1))

    def compute_count_masks(self, estimate: CountEstimate, examples: Texts) -> tuple[Array, Array]:
        values: SparseMatrix = self.encode(examples).values
        has_word = values[:, [estimate.feature_index]].toarray()[:, 0] > 0
        return has_word == bool(estimate.value), np.ones(len(examples), bool)

    def validate_state(self) -> None:
        keys, word_count = self.vocabulary.keys, len(self.vocabulary.words)
        row_count = self.word_block.feature_counts.shape[0]
        if row_count != len(self.selected_features):
            raise ValueError(f"feature_counts has {row_count} rows, expected {len(self.selected_features)}")
        for name, values in (("idf", self.idf), ("feature_weights", self.feature_weights)):
            if values is not None and len(values) != len(keys):
                raise ValueError(f"{name} has length {len(values)}, expected {len(keys)}")
        if (np.diff(keys) <= 0).any() or keys.max(initial=0) >= word_count * (word_count + 1):
            raise ValueError(f"the vocabulary's keys must be increasing and valid for {word_count} words")
        if self.variant not in VARIANT_TITLES:
            raise ValueError(f"variant must be one of {list(VARIANT_TITLES)}, got {self.variant!r}")
        if (self.idf is None) == (self.variant == "complement"):
            raise ValueError(f"idf must be set if and only if variant is 'complement', got {self.variant!r}")
        if len(self.naive_bayes.blocks) != (block_count := 1 + len(self.subword_blocks)):
            raise ValueError(f"blocks has length {len(self.naive_bayes.blocks)}, expected {block_count}")
        if self.embedding_block:
            self.embedding_block.validate_state()
