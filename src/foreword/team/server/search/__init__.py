"""Finding memories: by words, by meaning and by substring."""
