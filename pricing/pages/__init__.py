"""The site's pages for prices, the shortlist and the cost calculator."""
