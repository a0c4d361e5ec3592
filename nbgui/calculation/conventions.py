"""The conventions of a classifier in sentences, for the details in which textbooks differ."""

from nbgui.calculation.arithmetic import Solution
from nbgui.pipeline.classifier import Classifier
from nbgui.pipeline.factors import GaussianDensity

_MULTINOMIAL_ESTIMATE = "P(word | class) = (count + λ) / (words in the class + λ · vocabulary size)."
_WORD_ESTIMATES = {
    "bag": f"Every occurrence of a word counts. {_MULTINOMIAL_ESTIMATE}",
    "set": f"A word counts once in each text. {_MULTINOMIAL_ESTIMATE}",
    "bernoulli": "Absent words count too. P(word | class) = (texts with the word + λ) / (texts in the class + 2λ).",
}
_CATEGORY_ESTIMATE = "P(value | class) = (count + λ) / (rows in the class + λ · number of values in the column)."


def list_conventions(classifier: Classifier, solution: Solution | None) -> list[str]:
    """Return all that a reader needs to reproduce `solution`, which is None for a weighted model."""
    options, sentences = classifier.options, [classifier.description]
    if classifier.priors:
        given = ", ".join(f"P({name}) = {prior:.9g}" for name, prior in classifier.priors)
        sentences.append(f"The prior is given: {given}. Any other classes divide the rest as in the training data.")
    if solution and len(classifier.priors) < max(len(classifier.classes) - 1, 1):  # Some prior depends on the counts.
        is_smoothed = options.smooth_prior and options.exact_smoothing
        sentences.append(
            "The counted prior is smoothed: P(class) = (rows in the class + λ) / (rows + λ · number of classes)."
            if is_smoothed
            else "The counted prior is not smoothed: P(class) = rows in the class / rows."
        )
    if classifier.kind_name == "text":
        sentences += [_WORD_ESTIMATES[classifier.model_name]] if solution else []
        symbols = "Symbols such as ! and $ are words, but commas and full stops are not."
        sentences.append(symbols if options.punctuation else "Punctuation and symbols are dropped.")
        sentences.append("Case is ignored." + (" Words that are in no training text are dropped." if solution else ""))
    elif solution:
        terms = [term for factor in solution.factors.factors for term in factor.by_class.values()]
        if not all(is_gaussian := [isinstance(term, GaussianDensity) for term in terms]):
            sentences.append(_CATEGORY_ESTIMATE)
        if any(is_gaussian):
            divisor = "n − 1" if options.sample_variance else "n"
            sentences.append(f"A numeric column is Gaussian in each class, and its variance divides by {divisor}.")
        sentences.append("A missing cell is left out of the counts and of the product.")
    sentences += [
        f"Deciding {predicted} when it is {actual} costs {cost:g}." for actual, predicted, cost in classifier.costs
    ]
    criterion = "least expected loss; any other misclassification costs 1" if classifier.costs else "greatest posterior"
    return [*sentences, f"Decide by the {criterion}."]
