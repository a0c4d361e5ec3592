"""Training of text classifiers: the texts are counted once, and any subset of rows can then be fitted."""

from dataclasses import replace
from functools import partial

import numpy as np

from nbgui.bayes.discriminant import fit_linear_discriminant
from nbgui.bayes.model import Array, Block
from nbgui.bayes.multinomial import SparseMatrix
from nbgui.errors import InputError
from nbgui.io.column_role import ColumnRole
from nbgui.io.sheet import concatenate_strings, to_string_array
from nbgui.kinds.text.char_ngrams import CharNgramBlock, CharNgramFeatures, extract_char_ngrams
from nbgui.kinds.text.classifier import TextClassifier
from nbgui.kinds.text.embeddings import EmbeddedTexts, EmbeddingBlock, load_embeddings
from nbgui.kinds.text.hyperparameter_search import Hyperparameters, search_hyperparameters
from nbgui.kinds.text.keywords import KeywordFeatures
from nbgui.kinds.text.semi_supervised_trainer import (
    WordModel,
    fit_semi_supervised,
    is_semi_supervision_useful,
    sample_unlabeled_rows,
)
from nbgui.kinds.text.texts import Texts
from nbgui.kinds.text.token_rules import TokenRules
from nbgui.kinds.text.tokenizer import detect_word_spacing
from nbgui.kinds.text.vocabulary import Vocabulary
from nbgui.kinds.text.weighting import (
    SELECTION_ALL,
    build_word_model,
    compute_chi2,
    compute_class_totals,
    compute_feature_weights,
)
from nbgui.pipeline.dataset import Dataset
from nbgui.pipeline.labels import NO_LABEL, ValueIndex
from nbgui.pipeline.options import TrainingOptions
from nbgui.progress import Progress, limit_blas_threads


class TextTrainer:
    def __init__(self, dataset: Dataset[Texts], options: TrainingOptions, progress: Progress) -> None:
        self.dataset, self.progress, self.labels = dataset, progress, dataset.require_labels()
        self.is_auto = options.model == "auto"
        is_spaced = options.tokens == "spaces"
        if options.tokens is None and not self.is_auto:
            is_spaced = detect_word_spacing(dataset.examples.cells)
        self.options = replace(options, tokens="spaces" if is_spaced else "characters")
        self.embeddings = load_embeddings(options.embeddings, progress) if options.embeddings and self.is_auto else None
        self.unlabeled_rows = self._select_unlabeled_rows()
        self.is_searched = self.is_auto and not len(self.unlabeled_rows)
        self.ngrams = options.ngrams or (2 if self.is_searched else 1)
        counts = self._count_features(TokenRules(is_spaced, options.punctuation, self.is_auto, options.stop_words))
        if not (self.keywords or np.diff(counts.indptr)[dataset.labeled_rows].any()):
            raise InputError("the texts hold no words", dataset.source_name)
        # The columns of `counts` that each candidate value of `ngrams` uses.
        self.columns_by_ngrams: dict[int, Array] = {}
        if (self.is_searched and options.ngrams is None) or (self.ngrams == 1 and self.keywords):
            mask = self.vocabulary.compute_unigram_mask()
            mask[self.keywords.features] = True
            self.columns_by_ngrams[1] = np.flatnonzero(mask)
        self.columns_by_ngrams.setdefault(self.ngrams, np.arange(len(self.vocabulary)))
        self.counts_by_ngrams = {
            ngrams: counts if len(columns) == counts.shape[1] else counts[:, columns]
            for ngrams, columns in self.columns_by_ngrams.items()
        }
        self.embedded_texts: EmbeddedTexts | None = None
        if self.is_auto:
            self.group_ids = dataset.get_row_groups(progress).ids
            word_counts, words = counts[:, : self.vocabulary.unigram_count], self.vocabulary.words
        if self.embeddings:
            self.embedded_texts = self.embeddings.embed_texts(word_counts, words, progress)
        if self.is_searched:
            self.char_ngram_features = CharNgramFeatures(word_counts, *extract_char_ngrams(words))

    def _select_unlabeled_rows(self) -> Array:
        """Return the rows for EM, if it applies. They have no label in the dataset, so none of them is ever scored."""
        rows, sizes = np.flatnonzero(self.labels.codes == NO_LABEL), self.labels.class_sizes
        # A Gaussian has no λ, so a given one selects the supervised model, unless a class has only keywords.
        is_useful = self.options.smoothing is None and is_semi_supervision_useful(sizes.sum(), len(rows), len(sizes))
        is_required = bool(self.options.keywords) and not sizes.all()
        return sample_unlabeled_rows(rows) if self.is_auto and (is_useful or is_required) else rows[:0]

    def _count_features(self, rules: TokenRules) -> SparseMatrix:
        """Set `vocabulary` and `keywords`, and return the dataset's counts as texts × features."""
        texts, class_lookup = self.dataset.examples, ValueIndex(self.labels.classes)
        words, class_indices, ngrams = [], [], self.ngrams
        for name, class_words in self.options.keywords:
            for word in class_words:
                if not (token_count := len(rules.split_tokens(word)[1])):
                    is_stop_word = replace(rules, stop_words=()).split_tokens(word)[1]
                    raise InputError(f"the keyword “{word}” {'is a stop word too' if is_stop_word else 'has no word'}")
                words.append(word)
                class_indices.append(class_lookup.find_index(name))
                ngrams = 2 if token_count > 1 else ngrams
        if words:  # As further texts, the keywords enter the vocabulary even if the dataset lacks them.
            texts = Texts(concatenate_strings([texts.cells, to_string_array(words)]))
        self.vocabulary, counts = Vocabulary.fit_transform(
            rules.tokenize_posts(texts, self.progress), ngrams, self.progress
        )
        row_count = len(self.dataset)
        self.keywords = KeywordFeatures.from_counts(counts[row_count:], class_indices, self.vocabulary.unigram_count)
        return counts[:row_count] if words else counts

    def __call__(self, rows: Array) -> TextClassifier:
        dataset = self.dataset
        if len(self.unlabeled_rows):
            chosen, model = Hyperparameters("complement", self.ngrams, 0), self._fit_semi_supervised(rows)
        else:
            chosen, model = self._fit_supervised(rows)
        keys = self.vocabulary.keys[self.columns_by_ngrams[chosen.ngrams][model.feature_indices]]
        return TextClassifier(
            classes=self.labels.classes,
            options=self.options,
            naive_bayes=model.naive_bayes,
            label_name=dataset.label_name,
            missing_values=dataset.missing_values,
            variant=chosen.variant,
            ngrams=chosen.ngrams,
            vocabulary=replace(self.vocabulary, keys=keys),
            idf=model.idf,
            feature_weights=model.feature_weights,
            calibration=chosen.calibration,
            text_column_names=tuple(name for name, role in dataset.column_roles.items() if role == ColumnRole.TEXT),
            normalizes_posts=self.is_auto,
            keyword_counts=model.keyword_counts,
            unlabeled_row_count=len(self.unlabeled_rows),
        )

    def _select_embedded_texts(self, rows: Array) -> EmbeddedTexts | None:
        return self.embedded_texts and self.embedded_texts._replace(vectors=self.embedded_texts.vectors[rows])

    def _fit_semi_supervised(self, rows: Array) -> WordModel:
        all_rows = np.concatenate([rows, self.unlabeled_rows])
        embedded_texts = self._select_embedded_texts(all_rows)
        with limit_blas_threads():
            return fit_semi_supervised(
                self.counts_by_ngrams[self.ngrams][all_rows],
                self.labels.codes[rows],
                self.group_ids[rows],
                len(self.labels.classes),
                self.keywords.remap_features(self.columns_by_ngrams[self.ngrams]),
                (self.embeddings, embedded_texts) if self.embeddings and embedded_texts else None,
                partial(self.progress, "Learning from unlabelled rows", 0.5),
            )

    def _fit_supervised(self, rows: Array) -> tuple[Hyperparameters, WordModel]:
        options, class_count, labels = self.options, len(self.labels.classes), self.labels.codes[rows]
        counts = self.counts_by_ngrams
        if len(rows) != len(self.dataset):
            counts = {ngrams: matrix[rows] for ngrams, matrix in counts.items()}
        chosen = Hyperparameters("set" if self.is_auto else str(options.model), self.ngrams, options.alpha)
        embedded_texts = self._select_embedded_texts(rows)
        if self.is_auto and counts[self.ngrams].nnz:
            char_ngrams, groups = self.char_ngram_features[rows], self.group_ids[rows]
            chosen = search_hyperparameters(
                counts, char_ngrams, embedded_texts, labels, groups, class_count, options, self.progress
            )
        report_progress = partial(self.progress, "Adding up counts", 0.5)
        totals = compute_class_totals(counts[chosen.ngrams], chosen.variant, labels, class_count, report_progress)
        class_sizes, keyword_counts = np.bincount(labels, minlength=class_count), None
        if keywords := self.keywords.remap_features(self.columns_by_ngrams[chosen.ngrams]):
            # A class that has only keywords counts as one text, since a class with none is never predicted.
            class_sizes[keywords.class_indices] = class_sizes[keywords.class_indices].clip(1)
            max_counts = class_sizes if chosen.variant == "bernoulli" else None
            totals, keyword_counts = keywords.add_to_totals(totals, max_counts)
        feature_counts, weights = totals.feature_counts, None
        if chosen.selection != SELECTION_ALL:
            weights = compute_feature_weights(compute_chi2(feature_counts), chosen.selection)
        if weights is not None:
            keyword_features = keywords.remap_features(totals.feature_indices).features
            weights[keyword_features] = weights[keyword_features].clip(1)
            feature_counts = feature_counts[np.flatnonzero(weights)]
        naive_bayes = build_word_model(chosen.variant, chosen.alpha, options.smooth_prior, feature_counts, class_sizes)
        weighted_blocks: dict[Block, float] = {naive_bayes.blocks[0]: 1.0}
        if chosen.char_weight:
            report_progress()
            block = CharNgramBlock.fit(self.char_ngram_features[rows], labels, class_count, chosen.variant)
            weighted_blocks[block] = chosen.char_weight
        if self.embeddings and embedded_texts and chosen.embedding_weight:
            parameters = fit_linear_discriminant(embedded_texts.vectors, labels, class_count)
            weighted_blocks[EmbeddingBlock(self.embeddings, *parameters)] = chosen.embedding_weight
        if len(weighted_blocks) > 1:
            naive_bayes = replace(naive_bayes, blocks=tuple(weighted_blocks), weights=tuple(weighted_blocks.values()))
        if chosen.evidence_weight is not None:
            block_weights = tuple(chosen.evidence_weight * weight for weight in weighted_blocks.values())
            naive_bayes = replace(naive_bayes, prior_alpha=chosen.alpha * options.smooth_prior, weights=block_weights)
        report_progress()
        return chosen, WordModel(naive_bayes, totals.feature_indices, totals.idf, weights, keyword_counts)
