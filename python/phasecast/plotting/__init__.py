"""Pictures of plain arrays. Importing one of these modules loads matplotlib."""
