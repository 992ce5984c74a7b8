"""The one engine. It knows the five kinds of stage, and no model."""
