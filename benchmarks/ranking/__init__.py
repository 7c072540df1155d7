"""Quality of code recall: the harnesses, and the fitting of the ranker and the gate."""
