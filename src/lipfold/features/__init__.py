"""A take's steady mouth, lip activity and patch trajectories; a sound's RASTA-PLP."""
