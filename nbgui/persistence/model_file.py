"""Reading and writing model files."""

from pathlib import Path

from nbgui.io.format_detection import MODEL_HEADER_NAME
from nbgui.persistence import schema
from nbgui.persistence.archive import create_archive, open_archive
from nbgui.persistence.migrations import migrate_from_v2
from nbgui.pipeline.classifier import Classifier
from nbgui.pipeline.source import SavedModel

SUFFIX = ".nbgui"


def write_model(path: Path, saved: SavedModel) -> None:
    with create_archive(path) as archive:
        stored = schema.CLASSIFIERS_BY_KIND[saved.classifier.kind_name].write(saved.classifier, archive)
        archive.write_header(
            MODEL_HEADER_NAME, {"version": schema.VERSION, "record": saved.score_summary, "model": stored}
        )


def read_model(path: Path) -> SavedModel:
    with open_archive(path, "model", MODEL_HEADER_NAME, schema.VERSION) as (archive, header):
        if header["version"] <= 2:
            header = migrate_from_v2(header)
        classifier: Classifier = schema.CLASSIFIER.read(header["model"], archive, {})
        for component in filter(None, (classifier, classifier.reference_classifier)):
            component.validate_state()
            component.validate_decision_options(component.decision_options)
        return SavedModel(classifier, str(header["record"]))
