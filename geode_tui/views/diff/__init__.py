"""A diff for the workbench. Only the lines on the screen are ever coloured or drawn."""
