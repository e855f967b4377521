"""The draft that lies over a workspace, and how it is applied and undone."""
