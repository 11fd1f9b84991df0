"""From links between mentions to whole entities."""
