-- bookings.words gains a digest of each pair of metadata, so the job that indexes older bookings starts over.
INSERT INTO words_backlog (single) SELECT true WHERE EXISTS (SELECT FROM bookings)
ON CONFLICT (single) DO UPDATE SET position = '';
INSERT INTO jobs (kind, key, queue, run_at) SELECT 'bookings.index', '', '', now() FROM words_backlog
ON CONFLICT (kind, key) DO NOTHING;
