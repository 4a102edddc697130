"""The ways to reach a model, each a `Method`."""
