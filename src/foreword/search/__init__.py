"""Search by words and by meaning over rows of the database."""
