-- No event from seq on is older than time. An event can be stored long after its time, so marks cannot bound --until.
-- A missing row only widens a scan, so the existing events need none.
CREATE TABLE time_bounds (
    time INTEGER PRIMARY KEY, -- Unix milliseconds
    seq  INTEGER NOT NULL
);
