"""The migrations that build the schema of the PostgreSQL store."""

from typing import LiteralString

#: Version N is the result of the first N of these. A released one never changes.
MIGRATIONS: list[LiteralString] = [
    """
    CREATE TABLE gemmamem_memories (
        user_name text NOT NULL,
        archived boolean NOT NULL,
        id text NOT NULL,
        position bigint GENERATED ALWAYS AS IDENTITY,
        text text NOT NULL,
        markdown text,  -- NULL where it is just the text.
        stamp text NOT NULL,
        PRIMARY KEY (user_name, archived, id)
    );
    CREATE TABLE gemmamem_chats (
        user_name text NOT NULL,
        chat text NOT NULL,
        turns jsonb NOT NULL,
        PRIMARY KEY (user_name, chat)
    );
    """,
    # A user's version changes with their rows, whoever changes them. It is no counter, which
    # would repeat itself after a backup is restored. A user with no rows leaves no name behind.
    """
    CREATE TABLE gemmamem_versions (user_name text PRIMARY KEY, version text NOT NULL);

    CREATE FUNCTION gemmamem_next_version() RETURNS text LANGUAGE sql STABLE
        AS $$ SELECT txid_current() || ' ' || extract(epoch FROM transaction_timestamp()) $$;

    CREATE FUNCTION gemmamem_note_change() RETURNS trigger LANGUAGE plpgsql
    SET search_path FROM CURRENT AS $$
    DECLARE
        users text[];
        changed text;
    BEGIN
        IF TG_OP = 'TRUNCATE' THEN
            DELETE FROM gemmamem_versions;
            RETURN NULL;
        END IF;
        IF TG_OP <> 'INSERT' THEN
            users := ARRAY(SELECT DISTINCT user_name FROM old_rows);
        END IF;
        IF TG_OP <> 'DELETE' THEN
            users := users || ARRAY(SELECT DISTINCT user_name FROM new_rows);
        END IF;
        FOREACH changed IN ARRAY users LOOP
            INSERT INTO gemmamem_versions AS v VALUES (changed, gemmamem_next_version())
            ON CONFLICT (user_name) DO UPDATE SET version = excluded.version
            WHERE v.version <> excluded.version;
            IF TG_OP <> 'INSERT'
                AND NOT EXISTS (SELECT FROM gemmamem_memories WHERE user_name = changed)
            THEN
                DELETE FROM gemmamem_versions WHERE user_name = changed;
            END IF;
        END LOOP;
        RETURN NULL;
    END $$;

    CREATE TRIGGER gemmamem_inserted AFTER INSERT ON gemmamem_memories
        REFERENCING NEW TABLE AS new_rows EXECUTE FUNCTION gemmamem_note_change();
    CREATE TRIGGER gemmamem_updated AFTER UPDATE ON gemmamem_memories
        REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows
        EXECUTE FUNCTION gemmamem_note_change();
    CREATE TRIGGER gemmamem_deleted AFTER DELETE ON gemmamem_memories
        REFERENCING OLD TABLE AS old_rows EXECUTE FUNCTION gemmamem_note_change();
    CREATE TRIGGER gemmamem_truncated AFTER TRUNCATE ON gemmamem_memories
        EXECUTE FUNCTION gemmamem_note_change();
    ALTER TABLE gemmamem_memories
        ENABLE ALWAYS TRIGGER gemmamem_inserted,
        ENABLE ALWAYS TRIGGER gemmamem_updated,
        ENABLE ALWAYS TRIGGER gemmamem_deleted,
        ENABLE ALWAYS TRIGGER gemmamem_truncated;

    INSERT INTO gemmamem_versions SELECT user_name, gemmamem_next_version()
    FROM gemmamem_memories GROUP BY user_name;
    """,
    # One id may stand for several memories: the same words under two headings, or two facts.
    """
    ALTER TABLE gemmamem_memories
        ADD COLUMN under text[] NOT NULL DEFAULT '{}',
        DROP CONSTRAINT gemmamem_memories_pkey,
        ADD PRIMARY KEY (user_name, archived, id, position);
    """,
]
