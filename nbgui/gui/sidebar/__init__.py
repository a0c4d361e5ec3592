"""The sidebar of a tab: data source, training options, job progress and score."""
