"""Migration from model format 2, of which format 1 is a subset, to format 3."""

from nbgui.persistence.archive import Json

_BLOCK_TYPES = {
    "Bernoulli": "bernoulli",
    "Categorical": "categorical",
    "Gaussian": "gaussian",
    "Multinomial": "multinomial",
    "Complement": "complement",
    "WordPresence": "word_presence",
}


def migrate_from_v2(header: Json) -> Json:
    legacy = header["model"]["fields"]
    options = legacy["options"]["fields"]
    naive_bayes = legacy["bayes"]["fields"]
    model = {
        "classes": legacy["classes"],
        "settings": {
            "model": options["model"] or "textbook",
            "smoothing": options["smoothing"] and options["smoothing"]["fraction"],
            "smooth_prior": bool(options["smooth_prior"]),
            "threshold": int(options["threshold"]),
            "extra_forms": bool(options["extra_forms"]) if options["extra_forms"] is not None else None,
            "ngrams": options["ngrams"],
            "sample_variance": False,
        },
        "label_name": legacy["label_name"],
        "costs": options["costs"],
        "bayes": naive_bayes | {"prior_weight": 1, "blocks": list(map(_migrate_block, naive_bayes["blocks"]))},
    }
    migrated = {"digits": _migrate_digit_model, "text": _migrate_text_model, "table": _migrate_table_model}[
        header["kind"]
    ](model, legacy)
    return {"version": 3, "record": legacy["record"], "model": migrated}


def _migrate_block(legacy: Json) -> Json:
    return {"type": _BLOCK_TYPES[legacy["part"]]} | legacy["fields"]


def _migrate_digit_model(model: Json, legacy: Json) -> Json:
    pixel_model = model | {"type": "pixels", "settings": model["settings"] | {"model": "textbook", "extra_forms": None}}
    if legacy["styles"] is None:
        return pixel_model
    styles = legacy["styles"]["fields"]
    mixture = styles["mixture"]["fields"]
    naive_bayes = {
        "sizes": model["bayes"]["sizes"],
        "prior_smoothing": 1.0,
        "prior_weight": styles["scale"],
        "blocks": [mixture | {"type": "mixture", "classes": mixture["owners"]}],
        "weights": [styles["scale"]],
    }
    user_examples = [
        {"drawing": {"strokes": [], "picture": image, "prepared": True, "marks": []}, "label": label}
        for image, label in legacy["lessons"]
    ]
    # Format 2's threshold is for a whole image, with about 200 bits set. It adds a note and changes no score.
    outlier_calibration = {
        "worst_misfit": -styles["least_fit"] / 200**0.5,
        "least_ink": styles["least_ink"],
        "lowers_scores": False,
    }
    return (
        model
        | styles
        | {
            "type": "styles",
            "bayes": naive_bayes,
            "doubt": outlier_calibration,
            "lessons": user_examples,
            "textbook": pixel_model,
        }
    )


def _migrate_text_model(model: Json, legacy: Json) -> Json:
    recipe, vocabulary = legacy["recipe"]["fields"], legacy["vocabulary"]["fields"]
    if legacy.get("parts"):
        char_ngrams = legacy["parts"]["fields"]
        model["bayes"]["blocks"].append(
            char_ngrams | {"type": "word_parts", "likelihood": _migrate_block(char_ngrams["block"])}
        )
    # Format 3 words have no zero-width joiners. If both spellings were learned, the one without is matched.
    known_words = set(vocabulary["words"])
    words = [
        stripped if word[:1].isalnum() and (stripped := word.replace("\u200d", "")) not in known_words else word
        for word in vocabulary["words"]
    ]
    length_power, spread_power = recipe["powers"]
    return model | {
        "type": "words",
        "settings": model["settings"] | {"tokens": "characters"},
        "variant": recipe["model"],
        "ngrams": recipe["ngrams"],
        "vocabulary": {"words": words, "keys": vocabulary["keys"], "spaced": False},
        "idf": legacy["rarity"],
        "weights": legacy["weights"],
        "calibration": {"scale": recipe["scale"], "length_power": length_power, "spread_power": spread_power},
        "text_names": [legacy["text_name"]] if legacy["text_name"] else [],
    }


def _migrate_table_model(model: Json, legacy: Json) -> Json:
    decimal = legacy["options"]["fields"]["decimal"]
    columns = [column["fields"] | {"decimal": decimal, "is_text": False} for column in legacy["columns"]]
    return model | {"type": "columns", "columns": columns, "names": legacy["names"]}
