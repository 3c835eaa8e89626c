"""The engine: takes messages in, and runs each chat's turns and jobs in order."""
