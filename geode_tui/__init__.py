"""The workbench and the command line: thin callers of `engine`."""
