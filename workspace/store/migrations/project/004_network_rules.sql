-- The rules of `net mock` and `net bodies`, for the next supervisor. No row holds a mock's body.
CREATE TABLE network_rules (
    version INTEGER PRIMARY KEY, -- of the settings that added the rule
    record  TEXT    NOT NULL     -- JSON
);
