"""What the user has set up: settings, keys and the table of providers."""
