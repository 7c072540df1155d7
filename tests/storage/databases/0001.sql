BEGIN TRANSACTION;
CREATE TABLE agent_states (
	"key" TEXT NOT NULL,
	state TEXT NOT NULL,
	updated_at DOUBLE NOT NULL,
	CONSTRAINT pk_agent_states PRIMARY KEY ("key")
);
INSERT INTO "agent_states" VALUES('claude-code s1 ','{"turn":1,"lines_held":{"961afede0ed6f604":[[1,2147483648]]}}',1.79888484744476366038e+09);
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL,
	PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0001');
CREATE TABLE api_keys (
	name TEXT NOT NULL,
	user_id TEXT NOT NULL,
	digest TEXT NOT NULL,
	created_at DOUBLE NOT NULL,
	CONSTRAINT pk_api_keys PRIMARY KEY (name),
	CONSTRAINT uq_api_keys_digest UNIQUE (digest)
);
CREATE TABLE beads_mirrors (
	session_id INTEGER NOT NULL,
	workspace TEXT NOT NULL,
	message_id INTEGER NOT NULL,
	CONSTRAINT pk_beads_mirrors PRIMARY KEY (session_id),
	CONSTRAINT fk_beads_mirrors_session_id FOREIGN KEY(session_id) REFERENCES sessions (id) ON DELETE CASCADE
);
CREATE TABLE capture_progress (
	id INTEGER NOT NULL,
	message_id INTEGER NOT NULL,
	CONSTRAINT pk_capture_progress PRIMARY KEY (id)
);
INSERT INTO "capture_progress" VALUES(1,2);
CREATE TABLE forgotten_sessions (
	name TEXT NOT NULL,
	host TEXT NOT NULL,
	until DOUBLE NOT NULL,
	CONSTRAINT pk_forgotten_sessions PRIMARY KEY (name, host)
);
CREATE TABLE injected_items (
	injection_id INTEGER NOT NULL,
	position INTEGER NOT NULL,
	tier TEXT NOT NULL,
	label TEXT NOT NULL,
	path TEXT,
	score DOUBLE NOT NULL,
	bytes INTEGER NOT NULL,
	why JSON NOT NULL,
	used BOOLEAN,
	CONSTRAINT pk_injected_items PRIMARY KEY (injection_id, position),
	CONSTRAINT fk_injected_items_injection_id FOREIGN KEY(injection_id) REFERENCES injections (id) ON DELETE CASCADE
);
CREATE TABLE injections (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	session_id INTEGER NOT NULL,
	event_id TEXT NOT NULL,
	kind TEXT NOT NULL,
	time DOUBLE NOT NULL,
	bytes INTEGER NOT NULL,
	milliseconds DOUBLE NOT NULL,
	CONSTRAINT fk_injections_session_id FOREIGN KEY(session_id) REFERENCES sessions (id) ON DELETE CASCADE,
	CONSTRAINT uq_injections_event_id UNIQUE (event_id)
);
INSERT INTO "injections" VALUES(1,1,'370f589bca5f0e1869119c45','prompt',1.79888484709889435769e+09,0,2.95097827911376953125e+01);
CREATE TABLE llm_progress (
	session_id INTEGER NOT NULL,
	message_id INTEGER NOT NULL,
	due_at DOUBLE NOT NULL,
	failures INTEGER NOT NULL,
	retry_at DOUBLE NOT NULL,
	CONSTRAINT pk_llm_progress PRIMARY KEY (session_id),
	CONSTRAINT fk_llm_progress_session_id FOREIGN KEY(session_id) REFERENCES sessions (id) ON DELETE CASCADE
);
CREATE TABLE llm_usage (
	day TEXT NOT NULL,
	calls INTEGER NOT NULL,
	input_tokens INTEGER NOT NULL,
	output_tokens INTEGER NOT NULL,
	CONSTRAINT pk_llm_usage PRIMARY KEY (day)
);
CREATE TABLE memories (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	uuid TEXT NOT NULL,
	label TEXT NOT NULL,
	user_id TEXT NOT NULL,
	project_id INTEGER,
	text TEXT NOT NULL,
	fingerprint TEXT NOT NULL,
	revision INTEGER NOT NULL,
	origin TEXT NOT NULL,
	pinned BOOLEAN NOT NULL,
	strength INTEGER NOT NULL,
	superseded_by TEXT,
	review_status TEXT,
	expires_at DOUBLE,
	created_at DOUBLE NOT NULL,
	said_at DOUBLE NOT NULL,
	updated_at DOUBLE NOT NULL,
	session_id INTEGER,
	message_id INTEGER,
	agent_id TEXT,
	run_id TEXT,
	metadata JSON NOT NULL,
	CONSTRAINT uq_memories_uuid UNIQUE (uuid),
	CONSTRAINT fk_memories_project_id FOREIGN KEY(project_id) REFERENCES projects (id),
	CONSTRAINT fk_memories_session_id FOREIGN KEY(session_id) REFERENCES sessions (id) ON DELETE SET NULL,
	CONSTRAINT fk_memories_message_id FOREIGN KEY(message_id) REFERENCES messages (id) ON DELETE SET NULL
);
INSERT INTO "memories" VALUES(1,'2f8ec932-f810-4669-ad85-9cad9f5b21a8','m-2f8e','',1,'Deploys happen on Tuesdays.','16fcd3db9c75a56b7922fcd44f8ee6dd3158c4b4ec0cb2dd0fb4a40425a07c4a',1,'user',0,1,NULL,NULL,NULL,1.79888484747794389728e+09,1.79888484747794389728e+09,1.79888484747794389728e+09,NULL,NULL,NULL,NULL,'{}');
CREATE TABLE memory_events (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	memory TEXT NOT NULL,
	user_id TEXT NOT NULL,
	time DOUBLE NOT NULL,
	event TEXT NOT NULL,
	old_text TEXT,
	new_text TEXT,
	note TEXT NOT NULL
);
INSERT INTO "memory_events" VALUES(1,'2f8ec932-f810-4669-ad85-9cad9f5b21a8','',1.79888484748096132278e+09,'ADD',NULL,'Deploys happen on Tuesdays.','');
CREATE TABLE memory_tombstones (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	memory TEXT NOT NULL,
	user_id TEXT NOT NULL,
	project_id INTEGER,
	fingerprint TEXT NOT NULL,
	sketch JSON NOT NULL,
	said_at DOUBLE NOT NULL,
	time DOUBLE NOT NULL,
	CONSTRAINT fk_memory_tombstones_project_id FOREIGN KEY(project_id) REFERENCES projects (id)
);
CREATE TABLE messages (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	session_id INTEGER NOT NULL,
	"key" TEXT NOT NULL,
	time DOUBLE NOT NULL,
	role TEXT NOT NULL,
	text TEXT NOT NULL,
	detail JSON,
	from_hook BOOLEAN NOT NULL,
	twin_key TEXT,
	digest TEXT,
	position INTEGER,
	CONSTRAINT uq_messages_key_session_id UNIQUE ("key", session_id),
	CONSTRAINT fk_messages_session_id FOREIGN KEY(session_id) REFERENCES sessions (id) ON DELETE CASCADE
);
INSERT INTO "messages" VALUES(1,1,'e:afaa8c67720fa05aa9d7a296',1.79888484439595341688e+09,'event','start',NULL,1,NULL,'722d1726b0e3',NULL);
INSERT INTO "messages" VALUES(2,1,'u:370f589bca5f0e1869119c45',1.79888484709889435769e+09,'user','Why is the osprey queue slow?',NULL,1,NULL,'00e92fa593dd',NULL);
INSERT INTO "messages" VALUES(3,1,'t:t1',1.7988848471655416489e+09,'tool','Read: {"file_path":"/tmp/example/project/README.md"}','{"tool":"Read","output_at":53}',1,NULL,'89dc4961a16b',NULL);
INSERT INTO "messages" VALUES(4,1,'a:c30a87a5ea9e7303d2d74720',1.79888484720816087727e+09,'assistant','It polls once a minute.',NULL,1,NULL,'2b8c5f2e7cdc',NULL);
CREATE TABLE project_marks (
	mark TEXT NOT NULL,
	project_id INTEGER NOT NULL,
	CONSTRAINT pk_project_marks PRIMARY KEY (mark),
	CONSTRAINT fk_project_marks_project_id FOREIGN KEY(project_id) REFERENCES projects (id)
);
INSERT INTO "project_marks" VALUES('example.com/team/api',1);
INSERT INTO "project_marks" VALUES('checkout 2179081 1798884844338292472',1);
INSERT INTO "project_marks" VALUES('/tmp/example/project',1);
CREATE TABLE projects (
	id INTEGER NOT NULL,
	name TEXT NOT NULL,
	"key" TEXT NOT NULL,
	has_remote BOOLEAN NOT NULL,
	folder TEXT NOT NULL,
	joined_to INTEGER,
	CONSTRAINT pk_projects PRIMARY KEY (id),
	CONSTRAINT uq_projects_key UNIQUE ("key"),
	CONSTRAINT fk_projects_joined_to FOREIGN KEY(joined_to) REFERENCES projects (id)
);
INSERT INTO "projects" VALUES(1,'api','example.com/team/api',1,'/tmp/example/project',NULL);
CREATE TABLE remote_copies (
	memory TEXT NOT NULL,
	server TEXT NOT NULL,
	project TEXT NOT NULL,
	run TEXT NOT NULL,
	body JSON,
	ids JSON NOT NULL,
	in_doubt BOOLEAN NOT NULL,
	version INTEGER NOT NULL,
	due_at DOUBLE,
	attempts INTEGER NOT NULL,
	refusal TEXT,
	CONSTRAINT pk_remote_copies PRIMARY KEY (memory)
);
CREATE TABLE served_memories (
	memory_id INTEGER NOT NULL,
	shared BOOLEAN NOT NULL,
	content_fp TEXT,
	CONSTRAINT pk_served_memories PRIMARY KEY (memory_id),
	CONSTRAINT fk_served_memories_memory_id FOREIGN KEY(memory_id) REFERENCES memories (id) ON DELETE CASCADE
);
CREATE TABLE sessions (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	project_id INTEGER NOT NULL,
	host TEXT NOT NULL,
	name TEXT NOT NULL,
	folder TEXT NOT NULL,
	started_at DOUBLE NOT NULL,
	last_at DOUBLE NOT NULL,
	parent_id INTEGER,
	forked_at DOUBLE,
	CONSTRAINT uq_sessions_name_host UNIQUE (name, host),
	CONSTRAINT fk_sessions_project_id FOREIGN KEY(project_id) REFERENCES projects (id),
	CONSTRAINT fk_sessions_parent_id FOREIGN KEY(parent_id) REFERENCES sessions (id) ON DELETE SET NULL
);
INSERT INTO "sessions" VALUES(1,1,'claude-code','s1','/tmp/example/project',1.79888484439595341688e+09,1.79888484720816087727e+09,NULL,NULL);
CREATE TABLE touches (
	message_id INTEGER NOT NULL,
	path TEXT NOT NULL,
	edited BOOLEAN NOT NULL,
	CONSTRAINT pk_touches PRIMARY KEY (message_id, path),
	CONSTRAINT fk_touches_message_id FOREIGN KEY(message_id) REFERENCES messages (id) ON DELETE CASCADE
);
INSERT INTO "touches" VALUES(3,'README.md',0);
CREATE TABLE transcripts (
	path TEXT NOT NULL,
	session TEXT NOT NULL,
	host TEXT NOT NULL,
	reader TEXT NOT NULL,
	cursor TEXT NOT NULL,
	stamp TEXT NOT NULL,
	events INTEGER NOT NULL,
	unknown_records INTEGER NOT NULL,
	broken_records INTEGER NOT NULL,
	read_at DOUBLE NOT NULL,
	CONSTRAINT pk_transcripts PRIMARY KEY (path, session)
);
CREATE INDEX ix_memory_events_memory ON memory_events (memory);
CREATE INDEX ix_remote_copies_due_at ON remote_copies (due_at);
CREATE INDEX ix_sessions_parent_id ON sessions (parent_id);
CREATE INDEX ix_sessions_project_id ON sessions (project_id);
CREATE INDEX ix_memory_tombstones_fingerprint ON memory_tombstones (fingerprint);
CREATE INDEX ix_memory_tombstones_project_id ON memory_tombstones (project_id);
CREATE INDEX ix_memory_tombstones_memory ON memory_tombstones (memory);
CREATE INDEX ix_messages_twin_key ON messages (twin_key) WHERE twin_key IS NOT NULL;
CREATE INDEX ix_messages_session_id_role_time ON messages (session_id, role, time);
CREATE INDEX ix_messages_session_id_digest ON messages (session_id, digest);
CREATE INDEX ix_beads_mirrors_workspace ON beads_mirrors (workspace);
CREATE INDEX ix_injections_time ON injections (time);
CREATE INDEX ix_injections_session_id ON injections (session_id);
CREATE INDEX ix_touches_path ON touches (path);
CREATE INDEX ix_memories_label ON memories (label);
CREATE INDEX ix_memories_pinned_project_id ON memories (pinned, project_id);
CREATE INDEX ix_memories_revision ON memories (revision);
CREATE INDEX ix_memories_session_id ON memories (session_id);
CREATE INDEX ix_memories_user_id_uuid ON memories (user_id, uuid);
CREATE INDEX ix_memories_fingerprint ON memories (fingerprint);
CREATE INDEX ix_memories_project_id ON memories (project_id);
CREATE INDEX ix_memories_message_id ON memories (message_id);
CREATE INDEX ix_served_memories_content_fp ON served_memories (content_fp);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('sessions',1);
INSERT INTO "sqlite_sequence" VALUES('messages',4);
INSERT INTO "sqlite_sequence" VALUES('injections',1);
INSERT INTO "sqlite_sequence" VALUES('memory_events',1);
INSERT INTO "sqlite_sequence" VALUES('memories',1);
COMMIT;
