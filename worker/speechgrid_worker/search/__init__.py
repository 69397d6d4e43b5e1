"""The search for the words of continuous speech."""
