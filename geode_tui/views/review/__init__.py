"""The rows of the review page: its queue, its list of files and its tabs."""
