"""From events to incidents, and from those to a failure rate and response times."""
