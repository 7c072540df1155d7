"""Reading prose without a model: its sentences, what they claim, and which words matter."""
