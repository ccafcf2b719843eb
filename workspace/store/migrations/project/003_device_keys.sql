-- Events are filtered by a device's id and platform. The device column remains its label, "NAME (ID)".
ALTER TABLE facets ADD COLUMN device_id TEXT NOT NULL DEFAULT '';
ALTER TABLE facets ADD COLUMN platform TEXT NOT NULL DEFAULT '';

-- A remote id under which a runtime's events were stored, and a device that it was verified to be on.
CREATE TABLE device_aliases (
    remote_id    TEXT NOT NULL,
    remote_label TEXT NOT NULL,
    device_id    TEXT NOT NULL,
    platform     TEXT NOT NULL,
    PRIMARY KEY (remote_id, remote_label, device_id, platform)
) WITHOUT ROWID;

-- The id starts after the last "(". Only adb's mDNS serials can contain one: "adb-X (2)._adb-tls-connect._tcp".
UPDATE facets SET device_id = CASE
    WHEN instr(device, ' (adb-') > 0 THEN substr(device, instr(device, ' (adb-') + 2)
    ELSE substr(device, length(rtrim(device, replace(device, '(', ''))) + 1)
END WHERE device GLOB '* (*)';
UPDATE facets SET device_id = substr(device_id, 1, length(device_id) - 1) WHERE device_id != '';

-- Each platform's ids have a format of their own. A remote id has at most 6 characters.
UPDATE facets SET platform = CASE
    WHEN device_id GLOB 'web-*' THEN 'web'
    WHEN device GLOB '* (iOS *) (*)' THEN 'ios'
    WHEN length(device_id) <= 6 THEN 'remote'
    ELSE 'android'
END WHERE device_id != '';

-- Console messages that Metro printed for a browser that rnws did not start.
UPDATE facets SET platform = 'web' WHERE device = 'Web';

-- A cursor named "placed:INSTANCE INSPECTOR_ID LABEL" recorded each verified device. A remote id is the start of an inspector id.
CREATE TEMP VIEW located AS
SELECT DISTINCT origin, device, device_id, platform FROM cursors JOIN facets
ON origin GLOB 'placed:*' AND device_id != '' AND substr(origin, -length(device) - 1) = ' ' || device;

INSERT INTO device_aliases
SELECT DISTINCT remote.device_id, remote.device, located.device_id, located.platform FROM located JOIN facets AS remote
ON remote.platform = 'remote' AND instr(origin, ' ' || remote.device_id) = instr(origin, ' ');

-- Those cursors now end with the id.
UPDATE OR REPLACE cursors SET origin = substr(cursors.origin, 1, length(cursors.origin) - length(device)) || device_id
FROM located WHERE located.origin = cursors.origin;
DROP VIEW located;
