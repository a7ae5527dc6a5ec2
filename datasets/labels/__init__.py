"""Labels on users' photos, and their exchange with other tools."""
