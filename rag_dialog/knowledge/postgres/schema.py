"""The tables of an index in PostgreSQL."""

STORE = "knowledge"
FORMAT_VERSION = 2

SINCE_FORMAT_2 = """
CREATE TABLE postings (
    term bigint,
    last bigint,
    packed bytea NOT NULL,
    PRIMARY KEY (term, last)
) WITH (fillfactor = 80);
ALTER TABLE postings ALTER packed SET STORAGE EXTERNAL;
CREATE TABLE totals (
    language text PRIMARY KEY,
    sections bigint NOT NULL,
    length double precision NOT NULL,
    vectors bigint NOT NULL
);
CREATE INDEX ON sections (language, key)
"""

TOTALS = """
SELECT language, count(*) AS sections, sum(length::float8) AS length, sum(vector_count) AS vectors
FROM (SELECT key AS section, * FROM sections) AS each WHERE {} GROUP BY language
"""
"""What `totals` holds of all the sections, counted for those that meet a condition."""

# Those of a folder's database, and `vectors` and `postings` to search in. A B-tree takes no value
# over 2.7 kB, so what users name is indexed by hash. "C" sorts as SQLite does.
SCHEMA = f"""
CREATE EXTENSION IF NOT EXISTS vector SCHEMA public;
CREATE TABLE settings (name text PRIMARY KEY, value text NOT NULL);
CREATE TABLE documents (
    name text COLLATE "C" PRIMARY KEY,
    path text NOT NULL,
    source text NOT NULL,
    digest text NOT NULL,
    encoding text
);
CREATE TABLE sections (
    key bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    id text NOT NULL,
    document text COLLATE "C" NOT NULL,
    position integer NOT NULL,
    depth integer NOT NULL,
    topic text NOT NULL,
    language text NOT NULL,
    vector_count integer NOT NULL,
    passage_count integer NOT NULL,
    length real NOT NULL,
    expires double precision,
    fingerprint bytea NOT NULL,
    headings text NOT NULL,
    details text NOT NULL,
    text text NOT NULL,
    passages text NOT NULL,
    terms bytea NOT NULL,
    vectors bytea NOT NULL,
    english_vectors bytea,
    EXCLUDE USING hash (id WITH =)
);
CREATE INDEX ON sections (document, position);
CREATE INDEX ON sections USING hash (topic);
CREATE INDEX ON sections (expires) WHERE expires IS NOT NULL;
CREATE TABLE labels (
    name text NOT NULL,
    value text NOT NULL,
    section bigint NOT NULL REFERENCES sections ON DELETE CASCADE
);
CREATE INDEX ON labels (hashtext(value));
CREATE INDEX ON labels (section);
CREATE TABLE vectors (
    section bigint NOT NULL REFERENCES sections,
    dimensions integer NOT NULL,
    language text NOT NULL,
    vector halfvec NOT NULL
);
CREATE INDEX ON vectors (section);
{SINCE_FORMAT_2};
CREATE TABLE changes (number bigint PRIMARY KEY, token bigint NOT NULL, removed bytea NOT NULL);
INSERT INTO changes VALUES (0, random() * 9e18, '')
"""
