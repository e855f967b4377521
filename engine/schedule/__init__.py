"""Tasks that run on their own, and the worker that runs them."""
