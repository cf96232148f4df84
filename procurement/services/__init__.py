"""Everything that writes procurement data. Admin, API, pages and tasks call these."""
