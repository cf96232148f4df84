"""A new home's tables are made at once, and must be those that the migrations would make."""

import sqlite3
from contextlib import closing

from tests.support import clustervet


def described(home):
    with closing(sqlite3.connect(home / "db.sqlite3")) as database:

        def rows(query, *values):
            return sorted(database.execute(query, values).fetchall(), key=repr)

        def indexes(table):
            # The name of an index that Django chose stays as it was when its column is renamed.
            listed = rows('SELECT name, "unique", partial FROM pragma_index_list(?)', table)
            columns = "SELECT seqno, name FROM pragma_index_info(?)"
            return sorted(((rows(columns, name), *kind) for name, *kind in listed), key=repr)

        tables = {
            table: (
                rows(
                    'SELECT name, type, "notnull", dflt_value, pk FROM pragma_table_info(?)', table
                ),
                rows('SELECT "from", "table", "to" FROM pragma_foreign_key_list(?)', table),
                indexes(table),
                sql.count(" CHECK "),
                rows(f"SELECT count(*) FROM {table}") if table != "sqlite_sequence" else None,
            )
            for table, sql in rows("SELECT name, sql FROM sqlite_master WHERE type = 'table'")
        }
        return tables | {
            "triggers": rows("SELECT name FROM sqlite_master WHERE type = 'trigger'"),
            "applied": rows("SELECT app, name FROM django_migrations"),
        }


def test_a_first_start_leaves_what_every_migration_would(tmp_path, homes):
    run = clustervet("feeds", "list", home=tmp_path)
    assert run.returncode == 0, run.stderr
    assert described(tmp_path) == described(homes.migrated())
