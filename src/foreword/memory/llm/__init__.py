"""Having a language model read the user's messages for rules."""

FAULT_AREA = "capture with a model"
