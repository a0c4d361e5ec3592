"""The `auto` model's cross-validated search over variants, feature selections and smoothing."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, product
from typing import NamedTuple

import numpy as np

from nbgui.bayes.decision import compute_posterior, fit_calibration_scale, get_confidence
from nbgui.bayes.discriminant import fit_linear_discriminant
from nbgui.bayes.metrics import compute_macro_f1
from nbgui.bayes.model import Array, NaiveBayes
from nbgui.bayes.multinomial import SparseMatrix, drop_empty_columns
from nbgui.bayes.splits import assign_folds
from nbgui.kinds.text.char_ngrams import CharNgramBlock, CharNgramFeatures
from nbgui.kinds.text.embeddings import EmbeddedTexts
from nbgui.kinds.text.weighting import (
    LOG_ZERO,
    SELECTION_ALL,
    SELECTION_WEIGHTED,
    Calibration,
    FeatureSelection,
    apply_feature_weights,
    build_word_model,
    compute_chi2,
    compute_class_totals,
    compute_feature_weights,
    compute_score_spread,
    compute_term_values,
)
from nbgui.pipeline.options import TrainingOptions
from nbgui.progress import Progress, iter_parallel_results, map_in_parallel

FOLD_COUNT = 5
MAX_SEARCH_CELL_COUNT = 4_000_000  # rows × classes; larger datasets are sampled, to bound memory
VARIANTS = ("set", "complement")
SELECTIONS: tuple[FeatureSelection, ...] = (SELECTION_ALL, SELECTION_WEIGHTED, 3000, 300)
ALPHAS = (0.3, 0.1, 0.03)
# Cross-validation is noisy on a small dataset, so restrict it to conservative candidates.
SMALL_DATASET_ROW_COUNT = 1000
SMALL_DATASET_SELECTIONS: tuple[FeatureSelection, ...] = (SELECTION_ALL, SELECTION_WEIGHTED)
SMALL_DATASET_ALPHAS = (1.0, 0.3, 0.1)
CHAR_WEIGHT_RATIOS = (0, 0.25, 0.5, 1, 2)
MIN_CHAR_NGRAM_ROW_COUNT = 10  # Fewer held-out rows cannot estimate the spread of that block's scores.
# None is 0, so that a word that only the embeddings know has a score. The first wins a tie.
EMBEDDING_WEIGHT_RATIOS, SMALL_DATASET_EMBEDDING_WEIGHT_RATIOS = (0.25, 0.1, 0.5, 1), (1, 0.5)
CALIBRATION_POWERS = tuple(product((0.0, 0.5, 1.0), (0.0, 0.25, 0.5, 0.75)))
# Offsets the distribution shift of new texts. Tuned on training files, split by position.
CALIBRATION_SHRINKAGE = 0.95
# A calibration that lowers the total held-out log loss of the class prior by less than this may have fitted noise.
MIN_CALIBRATION_GAIN = 10.0
EVIDENCE_SIZES = np.geomspace(0.02, 20, 60)  # candidates for the root mean square of the words' log-odds
EVIDENCE_SIZE_PRIOR_SCALE = 0.5  # of its half-Cauchy prior
# Of the unweighted scores, by variant: the held-out texts may share hardly a word with the training texts.
MIN_EVIDENCE_SIZES = {"set": 2.0, "complement": 0.2}
LIKELIHOOD_POWER = 0.5  # discounts the held-out scores, which also selected the candidate


@dataclass(frozen=True)
class Hyperparameters:
    variant: str
    ngrams: int
    alpha: float
    selection: FeatureSelection = SELECTION_ALL
    char_weight: float = 0.0  # of the character n-gram block
    embedding_weight: float = 0.0
    calibration: Calibration = field(default_factory=Calibration)
    evidence_weight: float | None = None  # if set, it scales the blocks but not the prior, instead of `calibration`


class _Scores(NamedTuple):
    joint: Array
    lengths: Array


@dataclass(frozen=True)
class _Fold:
    labels: Array
    train_mask: Array
    test_mask: Array
    class_count: int
    smooth_prior: bool
    check_cancelled: Callable[[], None]

    def score_candidates(self, counts: SparseMatrix, candidates: Sequence[Hyperparameters]) -> Iterator[_Scores]:
        """Yield the test rows' scores for each of `candidates`, which differ only in selection and alpha."""
        variant, labels = candidates[0].variant, self.labels[self.train_mask]
        seen_features, idf, feature_counts = compute_class_totals(
            counts[self.train_mask], variant, labels, self.class_count, self.check_cancelled
        )
        values = compute_term_values(counts[self.test_mask][:, seen_features], variant, idf)
        chi2 = compute_chi2(feature_counts)
        # A class with no training rows keeps a nonzero prior, so that scores stay finite.
        class_sizes = np.maximum(np.bincount(labels, minlength=self.class_count), 1e-9)
        for selection, group in groupby(candidates, lambda candidate: candidate.selection):
            self.check_cancelled()
            weights = compute_feature_weights(chi2, selection)
            selected_counts, selected_values = feature_counts, apply_feature_weights(values, weights)
            if weights is not None and not weights.all():
                selected = np.flatnonzero(weights)
                selected_counts, selected_values = selected_counts[selected], selected_values[:, selected]
            for candidate in group:
                self.check_cancelled()
                model = build_word_model(variant, candidate.alpha, self.smooth_prior, selected_counts, class_sizes)
                joint = model.compute_joint_log_likelihood([selected_values])
                yield _Scores(joint.clip(LOG_ZERO).astype(np.float32), selected_values.sum(axis=1))

    def score_char_ngrams(self, features: CharNgramFeatures, variant: str) -> Array:
        """Return the character n-gram block's scores of the test rows, as rows × classes."""
        self.check_cancelled()
        block = CharNgramBlock.fit(features[self.train_mask], self.labels[self.train_mask], self.class_count, variant)
        self.check_cancelled()
        test_features = block.encode_features(features[self.test_mask], variant)
        return block.compute_log_likelihood(test_features).astype(np.float32)

    def score_embeddings(self, vectors: Array) -> Array:
        """Return the embedding block's scores of the test rows, as rows × classes."""
        self.check_cancelled()
        mask = self.train_mask
        coefficients, offsets = fit_linear_discriminant(vectors[mask], self.labels[mask], self.class_count)
        return (vectors[self.test_mask] @ coefficients + offsets).astype(np.float32)


def search_hyperparameters(
    counts_by_ngrams: dict[int, SparseMatrix],
    char_ngrams: CharNgramFeatures,
    embedded_texts: EmbeddedTexts | None,
    labels: Array,
    groups: Array,
    class_count: int,
    options: TrainingOptions,
    progress: Progress,
) -> Hyperparameters:
    """Return the hyperparameters with the best cross-validated macro-F1, calibrated on the same held-out scores."""
    # Adjacent rows often share a thread or a date. Unshuffled folds keep that from inflating the confidence.
    row_folds = assign_folds(labels, FOLD_COUNT, groups, shuffle=False)
    row_folds[assign_folds(labels, 100, groups) >= 100 * MAX_SEARCH_CELL_COUNT / class_count / len(labels)] = -1
    # A sample may omit small classes, and comparing candidates on the sampled classes alone is much faster.
    sampled_classes = np.unique(labels[row_folds >= 0])
    y_true = np.concatenate([labels[row_folds == index] for index in range(FOLD_COUNT)])
    is_small = len(labels) < SMALL_DATASET_ROW_COUNT
    if is_small:  # The vocabulary also covers the unlabeled texts, which may be far more numerous.
        counts_by_ngrams = {ngrams: drop_empty_columns(counts)[1] for ngrams, counts in counts_by_ngrams.items()}
        word_ids, values = drop_empty_columns(char_ngrams.values)
        ngram_ids, word_ngrams = drop_empty_columns(char_ngrams.word_ngrams[word_ids])
        char_ngrams = CharNgramFeatures(values, char_ngrams.keys[ngram_ids], word_ngrams)
    selections, alphas = (SMALL_DATASET_SELECTIONS, SMALL_DATASET_ALPHAS) if is_small else (SELECTIONS, ALPHAS)
    grid = list(product(selections, alphas if options.smoothing is None else [options.alpha]))
    families = [
        [Hyperparameters(variant, ngrams, alpha, selection) for selection, alpha in grid]
        for ngrams, variant in product(counts_by_ngrams, VARIANTS)
    ]
    completed_count = 0

    def report_progress() -> None:
        progress("Comparing models", completed_count / len(families))

    def score_predictions(y_pred: Array) -> float:
        report_progress()
        return compute_macro_f1(y_true, y_pred, class_count)

    def make_fold(index: int) -> _Fold:
        train_mask, test_mask = (row_folds != index) & (row_folds >= 0), row_folds == index
        return _Fold(labels, train_mask, test_mask, class_count, options.smooth_prior, report_progress)

    folds = [make_fold(index) for index in range(FOLD_COUNT)]

    def score_fold(task: tuple[list[Hyperparameters], _Fold]) -> list[_Scores]:
        family, fold = task
        return list(fold.score_candidates(counts_by_ngrams[family[0].ngrams], family))

    reduced_labels = np.searchsorted(sampled_classes, labels)
    reduced_folds = [replace(fold, labels=reduced_labels, class_count=len(sampled_classes)) for fold in folds]
    results = iter_parallel_results(score_fold, product(families, reduced_folds))
    best, best_f1 = families[0][0], -1.0
    for family in families:
        for candidate, *fold_scores in zip(family, *(next(results) for _ in folds), strict=True):
            y_pred = np.concatenate([scores.joint.argmax(axis=1) for scores in fold_scores])
            if (f1 := score_predictions(sampled_classes[y_pred])) > best_f1:
                best_f1, best = f1, candidate
        completed_count += 1
    results.close()
    # The calibration normalizes over all classes, so score the best candidate on the full folds.
    fold_scores = [scores for (scores,) in iter_parallel_results(score_fold, product([[best]], folds))]
    joint, lengths = map(np.concatenate, zip(*fold_scores, strict=True))
    char_scores = np.vstack(
        list(iter_parallel_results(lambda fold: fold.score_char_ngrams(char_ngrams, best.variant), folds))
    )
    unit_weight = _compute_equalizing_weight(joint, char_scores) if len(y_true) >= MIN_CHAR_NGRAM_ROW_COUNT else 0.0

    def add_best_weighted(scores: Array, candidate_weights: list[float]) -> tuple[float, Array]:
        weight = max(candidate_weights, key=lambda weight: score_predictions((joint + weight * scores).argmax(axis=1)))
        return weight, joint + weight * scores

    char_weight, joint = add_best_weighted(char_scores, [unit_weight * ratio for ratio in CHAR_WEIGHT_RATIOS])
    best = replace(best, char_weight=char_weight)
    if embedded_texts:
        scores = np.vstack([fold.score_embeddings(embedded_texts.vectors) for fold in folds])
        ratios = SMALL_DATASET_EMBEDDING_WEIGHT_RATIOS if is_small else EMBEDDING_WEIGHT_RATIOS
        default_weight = MIN_EVIDENCE_SIZES[best.variant] / 2  # for folds too small to give the scores any spread
        unit_weight = embedded_texts.coverage * (_compute_equalizing_weight(joint, scores) or default_weight)
        embedding_weight, joint = add_best_weighted(scores, [unit_weight * ratio for ratio in ratios])
        best = replace(best, embedding_weight=embedding_weight)
    loss, calibration = _fit_calibration(joint, lengths, y_true, progress)
    class_sizes = np.maximum(np.bincount(labels, minlength=class_count), 1e-9)
    log_prior = NaiveBayes(class_sizes, best.alpha * options.smooth_prior, ()).log_prior
    if -log_prior[y_true].sum() - loss * len(y_true) >= MIN_CALIBRATION_GAIN:
        return replace(best, calibration=calibration)
    evidence = joint if best.variant == "complement" else joint - log_prior
    return replace(
        best, evidence_weight=_fit_evidence_weight(evidence, log_prior, y_true, MIN_EVIDENCE_SIZES[best.variant])
    )


def _fit_evidence_weight(evidence: Array, log_prior: Array, y_true: Array, min_size: float) -> float:
    """Return the posterior median of w in `log_prior` + w · `evidence`, under a prior that favors small values."""
    size = max(2 * float(np.sqrt(np.square(compute_score_spread(evidence)).mean())), min_size)
    log_density = np.log(EVIDENCE_SIZES / (1 + (EVIDENCE_SIZES / EVIDENCE_SIZE_PRIOR_SCALE) ** 2))
    for index, weight in enumerate(EVIDENCE_SIZES / size):
        likelihoods = get_confidence(compute_posterior(log_prior + weight * evidence), y_true)
        log_density[index] += LIKELIHOOD_POWER * np.log(np.maximum(likelihoods, 1e-6)).sum()
    median_index = np.searchsorted(compute_posterior(log_density[None])[0].cumsum(), 0.5)
    return float(EVIDENCE_SIZES[median_index] / size)


def _compute_equalizing_weight(joint: Array, scores: Array) -> float:
    """Return the weight that gives `scores` the spread of `joint`, whose scale varies by variant; 0 if it has none."""
    joint_spread, spread = compute_score_spread(joint), compute_score_spread(scores)
    if not (has_spread := spread > 1e-9).any():
        return 0.0
    return float(np.linalg.norm(joint_spread[has_spread]) / np.linalg.norm(spread[has_spread]))


def _fit_calibration(joint: Array, lengths: Array, y_true: Array, progress: Progress) -> tuple[float, Calibration]:
    """Return the lowest mean log loss among CALIBRATION_POWERS, and its calibration."""

    def fit_scale(powers: tuple[float, float]) -> tuple[float, Calibration]:
        factors = Calibration(1, *powers).compute_scale_factors(joint, lengths).astype(np.float32)
        scale, loss = fit_calibration_scale(joint * factors, y_true)
        return loss, Calibration(CALIBRATION_SHRINKAGE * scale, *powers)

    results = map_in_parallel(fit_scale, CALIBRATION_POWERS, progress, "Calibrating")
    return min(results, key=lambda result: result[0])
