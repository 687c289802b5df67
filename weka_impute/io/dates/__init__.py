"""Dates as milliseconds since 1970, to and from text in the patterns of Java's SimpleDateFormat."""
