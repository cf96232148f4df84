"""Everything that writes ratings data. Admin, API, commands and tasks call these."""
