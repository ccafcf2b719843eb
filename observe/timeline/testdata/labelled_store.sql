-- A project's store as migrations 001 and 002 left it, when an event had only its device's label.
CREATE TABLE migrations (id VARCHAR(255) PRIMARY KEY);
INSERT INTO migrations VALUES ('001_timeline'), ('002_flows');
CREATE TABLE facets (id INTEGER PRIMARY KEY, source TEXT NOT NULL, kind TEXT NOT NULL, level INTEGER NOT NULL, stream TEXT NOT NULL, device TEXT NOT NULL);
CREATE TABLE events (seq INTEGER PRIMARY KEY AUTOINCREMENT, time INTEGER NOT NULL, facet INTEGER NOT NULL, text TEXT NOT NULL, data TEXT NOT NULL);
CREATE INDEX events_by_facet ON events (facet);
CREATE TABLE marks (second INTEGER PRIMARY KEY, seq INTEGER NOT NULL);
CREATE TABLE cursors (origin TEXT PRIMARY KEY, position INTEGER NOT NULL, time INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE flow_runs (id INTEGER PRIMARY KEY, is_suite INTEGER NOT NULL, passed INTEGER NOT NULL, run TEXT NOT NULL);
CREATE TABLE flow_passes (hash TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE flow_elements (route TEXT NOT NULL, selector TEXT NOT NULL, meaning TEXT NOT NULL, seen INTEGER NOT NULL, PRIMARY KEY (route, selector)) WITHOUT ROWID;

INSERT INTO facets VALUES
    (1, 'metro', 'build', 1, 'stdout', ''),
    (2, 'console', 'log', 1, '', 'Pixel 7 - 14 - API 34 (a1b2c3)'),
    (3, 'console', 'log', 1, '', 'Pixel_7 (emulator-5554)'),
    (4, 'console', 'log', 1, '', 'iPhone 16 (iOS 18.0) (0A1B2C3D-0000-4000-8000-00000000000A)'),
    (5, 'console', 'log', 1, '', 'moto g (5) (adb-R58M-x1 (2)._adb-tls-connect._tcp)'),
    (6, 'native', 'log', 1, '', 'moto g (5) (127.0.0.1:5555)'),
    (7, 'console', 'log', 1, '', 'Chromium (web-0123abcd)'),
    (8, 'console', 'log', 1, '', 'Ada’s iPhone (0)'),
    (9, 'console', 'log', 1, '', 'Web');
INSERT INTO events (time, facet, text, data) SELECT unixepoch() * 1000, key + 1, value, ''
FROM json_each('["bundled", "before", "after", "simulator", "mdns", "tcp", "browser", "wifi", "own browser"]');
INSERT INTO marks VALUES (unixepoch(), 1);
INSERT INTO cursors VALUES
    ('placed:TOKEN a1b2c3d4e5 Pixel_7 (emulator-5554)', 0, unixepoch() * 1000),
    ('runtime:LOAD', 7, unixepoch() * 1000);
