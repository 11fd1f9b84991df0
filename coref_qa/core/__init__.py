"""The values that every stage passes on, and the errors and file habits that all share."""
