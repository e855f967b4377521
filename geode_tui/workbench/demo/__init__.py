"""A tour of the workbench through the real engine, with a scripted model and judges."""
