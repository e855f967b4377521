"""How runs read, as styled rows of text. The workbench and the command line share these."""
