"""The API's indices, calculators and shortlist."""
