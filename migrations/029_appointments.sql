LOCK bookings;

ALTER TABLE bookings
    ADD chain_position bigint NOT NULL DEFAULT 0, -- orders the members of a long chain of moves, and is 0 elsewhere
    ADD appointment_id uuid;                      -- null if the booking is the first of its chain, or names that one

DROP INDEX bookings_by_chain;
CREATE INDEX bookings_by_chain ON bookings (chain_id, chain_position) WHERE chain_id IS NOT NULL;
CREATE INDEX bookings_by_appointment ON bookings (appointment_id) WHERE appointment_id IS NOT NULL;

-- The moves that were moved again, or that share a chain with another move. Their
-- appointments need the records read, which the program does before it starts to work.
CREATE TABLE appointments_backlog (
    uri text COLLATE "C" PRIMARY KEY
);
INSERT INTO appointments_backlog
SELECT uri FROM bookings
WHERE ((record LIKE '%from":"%' OR record LIKE '%"previous":"%')
       AND (record LIKE '%"to":"%' OR record LIKE '%"next":"%'))
   OR chain_id IN (SELECT chain_id FROM bookings WHERE chain_id IS NOT NULL GROUP BY chain_id HAVING count(*) > 1);
