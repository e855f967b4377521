"""The judge lab: measures which decisions a judge can be given."""
