"""The agent loop: rounds, reflection, context and the policy that follows a verdict."""
