"""What dibs does. Nothing here prints, or knows how any host spells things."""
