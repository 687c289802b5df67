"""The only code that talks to Java."""
