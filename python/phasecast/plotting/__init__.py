"""Pictures. Importing this package loads matplotlib."""
