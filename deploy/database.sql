-- A superuser runs this once, with psql. The bot's own role is no superuser.
\getenv password DATABASE_PASSWORD
CREATE ROLE rag_dialog LOGIN PASSWORD :'password';
CREATE DATABASE rag_dialog OWNER rag_dialog;
\connect rag_dialog
CREATE EXTENSION vector;
