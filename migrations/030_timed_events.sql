-- How far the clock has been followed for each timed event that a destination asks for.
CREATE TABLE timers (
    destination  integer NOT NULL REFERENCES destinations ON DELETE CASCADE,
    lead_seconds bigint NOT NULL,      -- before a booking's start, or 0 for its end
    since        timestamptz NOT NULL, -- nothing that was due up to then is owed
    through      timestamptz NOT NULL, -- goes back when word of a booking comes late
    PRIMARY KEY (destination, lead_seconds)
);

-- The timed messages that have been queued, so that none is queued twice. A row stays until its event would be too late.
CREATE TABLE timed_messages (
    destination integer NOT NULL REFERENCES destinations ON DELETE CASCADE,
    expires_at  timestamptz NOT NULL,
    subject     text NOT NULL,
    PRIMARY KEY (destination, expires_at, subject)
);
