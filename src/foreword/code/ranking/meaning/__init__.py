"""Search by meaning: summaries of files and definitions, and their embeddings."""
