"""File format detection, sheet readers and writers. This package does not depend on models."""
