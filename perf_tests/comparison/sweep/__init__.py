"""The search for cliffs: every dense operator over shapes, layouts, types and data."""
