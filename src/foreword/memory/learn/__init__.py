"""Having a language model read the user's messages for rules, on command or in the background."""

FAULT_AREA = "capture with a model"
