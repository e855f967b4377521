"""The stage: the folder, under a draft's store, in which its commands run.

Before a command, the stage is made to show the workspace with the draft on top. Afterwards, what
the command wrote is pulled into the draft as changes, or left on the stage as byproducts.
"""
