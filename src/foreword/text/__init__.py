"""Work on plain text: tokens, embeddings, redaction and frames."""
