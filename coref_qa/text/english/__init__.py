"""What can be told about English words and mentions without a parser."""
