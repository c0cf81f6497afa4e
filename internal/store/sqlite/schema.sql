-- Times are microseconds since 1970; 0 is none. Large values come last in their
-- rows, or have a table of their own, so that bookkeeping never rewrites them.

CREATE TABLE conversations (
  id INTEGER PRIMARY KEY,
  bot TEXT NOT NULL,
  name TEXT NOT NULL,
  -- When it can next be claimed: for a held one, when its lease ends. NULL if idle.
  due INTEGER,
  token INTEGER NOT NULL DEFAULT 0,
  held INTEGER NOT NULL DEFAULT 0,
  wake INTEGER NOT NULL DEFAULT 0,
  rest INTEGER NOT NULL DEFAULT 0,
  crashes INTEGER NOT NULL DEFAULT 0,
  last_commit TEXT,
  note BLOB,
  UNIQUE (bot, name)
);
CREATE INDEX conversations_due ON conversations (bot, due) WHERE due IS NOT NULL;
CREATE INDEX conversations_held ON conversations (held) WHERE held;

CREATE TABLE snapshots (conversation INTEGER PRIMARY KEY, data BLOB);

CREATE TABLE inbox (
  conversation INTEGER, position INTEGER, id TEXT, data BLOB,
  PRIMARY KEY (conversation, position)
) WITHOUT ROWID;

CREATE TABLE outbox (
  conversation INTEGER, position INTEGER, data BLOB,
  PRIMARY KEY (conversation, position)
) WITHOUT ROWID;

CREATE TABLE journal (
  conversation INTEGER, name TEXT, data BLOB,
  PRIMARY KEY (conversation, name)
) WITHOUT ROWID;

-- Where keys begin with something that grows, such as a platform's id of an event
-- or a turn's id, a batch of writes shares its pages however large the table is.
CREATE TABLE seen (
  bot TEXT, conversation TEXT, event TEXT, expires INTEGER NOT NULL,
  PRIMARY KEY (bot, event, conversation)
) WITHOUT ROWID;
CREATE INDEX seen_expires ON seen (expires);

CREATE TABLE items (
  space TEXT NOT NULL, key TEXT NOT NULL, expires INTEGER NOT NULL, data BLOB,
  UNIQUE (space, key)
);
CREATE INDEX items_expires ON items (expires) WHERE expires > 0;

CREATE TABLE logs (
  id INTEGER PRIMARY KEY,
  bot TEXT NOT NULL,
  name TEXT NOT NULL,
  keep INTEGER NOT NULL,
  bytes INTEGER NOT NULL DEFAULT 0,
  -- No entry expires before this. NULL if none ever does.
  sweep INTEGER,
  UNIQUE (bot, name)
);
CREATE INDEX logs_sweep ON logs (sweep) WHERE sweep IS NOT NULL;

CREATE TABLE entries (
  seq INTEGER PRIMARY KEY AUTOINCREMENT,
  log INTEGER NOT NULL,
  id TEXT NOT NULL,
  person TEXT NOT NULL,
  topic TEXT NOT NULL,
  at INTEGER NOT NULL,
  data BLOB,
  UNIQUE (id, log)
);
CREATE INDEX entries_order ON entries (log);
CREATE INDEX entries_topic ON entries (log, topic) WHERE topic <> '';
CREATE INDEX entries_person ON entries (log, person) WHERE person <> '';
