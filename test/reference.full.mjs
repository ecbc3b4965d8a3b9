// Builds the API reference, and reads it in Chromium from the disk.
