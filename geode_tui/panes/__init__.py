"""The panes of the workbench, a module each."""
