"""Mutation testing: breaks the engine in small ways, and lists those that no test notices."""
