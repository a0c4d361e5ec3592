"""The text data kind: reading, tokenization and classification of messages."""
