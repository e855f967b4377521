"""The conversation: the thread in view, the decision that it waits for, and the prompt."""
