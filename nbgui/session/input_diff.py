"""Short descriptions of the differences between the inputs of two runs."""

from nbgui.formatting import elide_middle, format_list
from nbgui.pipeline.options import TrainingOptions
from nbgui.pipeline.training import TrainingInputs


def describe_input_changes(before: TrainingInputs, after: TrainingInputs) -> list[str]:
    """Return a phrase for each input of `after` that differs from `before`."""
    old_source, new_source, changes = before.source, after.source, []
    if old_source.paths != new_source.paths or old_source.title != new_source.title:
        return [elide_middle(new_source.name, 32)]  # Opening other data resets the options too.
    if old_source.read_options.label != new_source.read_options.label:
        changes.append(f"label {format_list([new_source.read_options.label or 'guessed'])}")
    elif old_source.read_options != new_source.read_options:
        changes.append("other columns or reading options")
    elif old_source.content is not new_source.content:
        changes.append("edited rows" if new_source.is_edited else "the rows as opened")
    for name, spec in TrainingOptions.get_specs().items():
        if (value := getattr(after.options, name)) != getattr(before.options, name):
            changes.append(spec.describe_value(value))
    if (before.test_source and before.test_source.paths) != (after.test_source and after.test_source.paths):
        changes.append(f"tested on {elide_middle(after.test_source.name, 32)}" if after.test_source else "no test data")
    return changes
