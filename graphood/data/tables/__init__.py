"""A user's node and edge tables: reading them, and encoding their columns as features."""
