"""The acoustic model of continuous speech: its projections, its training and its adaptation."""
